import { isMapping, type Mapping } from '../group/shape.ts';
import { parseDuration } from '../settings/duration.ts';
import { CLIENTS, type Key, keyFor } from '../settings/settings.ts';

const modelledKey = (name: string): Key | undefined => CLIENTS.map((client) => keyFor(client, name)).find(Boolean);
const modelled = (config: unknown): [Key, unknown][] =>
  Object.entries(isMapping(config) ? config : {}).flatMap(([name, value]) => {
    const key = modelledKey(name);
    return key ? [[key, value] as [Key, unknown]] : [];
  });

/**
 * A valid scenario file with `set` written into it, for every member. Settings that the simulator passes over are
 * dropped, and with them any login that was pasted in.
 */
export function rewriteScenario(file: Mapping, set: Mapping): Mapping {
  const direct = Object.entries(set).filter(([name]) => ['client', 'processing', 'duration'].includes(name));
  const overridden = new Set([...direct, ...modelled(set)].map(([name]) => name));
  const withConfig = ({ config: _, ...rest }: Mapping, entries: [Key, unknown][]): Mapping =>
    entries.length > 0 ? { ...rest, config: Object.fromEntries(entries) } : rest;
  const rewriteMember = (member: unknown): unknown => {
    if (!isMapping(member)) return member;
    const kept = Object.fromEntries(Object.entries(member).filter(([name]) => !overridden.has(name)));
    return withConfig(
      kept,
      modelled(member.config).filter(([key]) => !overridden.has(key)),
    );
  };

  const result = withConfig({ ...file, ...Object.fromEntries(direct) }, [...modelled(file.config), ...modelled(set)]);
  if (Array.isArray(file.members)) result.members = file.members.map(rewriteMember);
  if (Array.isArray(file.events)) {
    const endMs = parseDuration(String(result.duration)) ?? Infinity;
    result.events = (file.events as Mapping[])
      .filter(({ at }) => (parseDuration(String(at)) ?? 0) <= endMs)
      .map((event) => ('join' in event ? { ...event, join: rewriteMember(event.join) } : event));
  }
  return result;
}
