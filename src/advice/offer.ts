import { type Key, STRATEGY, type Value, type Values } from '../profiles/keys.ts';
import { isBrokerKey, kafkaKeyOf, nameOf, type Settings, withValues } from '../profiles/settings.ts';
import { sentences } from '../text/words.ts';
import { changeFor } from './changes.ts';
import type { Offer } from './finding.ts';
import { asTyped, linesFor, written } from './lines.ts';
import { refusalsOf } from './refusals.ts';
import type { Remedy } from './remedy.ts';

const listed = (parts: string[]): string =>
  parts.length > 1 ? `${parts.slice(0, -1).join(', ')} and ${parts.at(-1)}` : parts[0];

/** A remedy in one consumer's words. Undefined if the client lacks it, has it in force or would refuse it. */
export function offer(remedy: Remedy, settings: Settings): Offer | undefined {
  const change = changeFor(remedy, settings);
  if (!change) return undefined;
  const { values, unknown, given } = settings;
  const entries = (Object.entries(change.set ?? {}) as [Key, Value][]).filter(
    ([key, value]) => unknown.has(key) || String(value) !== String(values[key]),
  );
  const unset = (change.unset ?? []).filter((key) => given.has(key));
  if ((change.set || change.unset) && entries.length + unset.length === 0) return undefined;

  // A strategy can bring the plug-in, and its settings with it.
  const after = withValues(settings, Object.fromEntries(entries) as Partial<Values>, unset);
  const { profile } = entries.some(([key]) => key === STRATEGY) ? after : settings;
  if (entries.some(([key, value]) => written(profile, nameOf(settings, key), key, value) === undefined))
    return undefined;
  if (addsRefusal(settings, after)) return undefined;

  const set = Object.fromEntries(
    entries.map(([key, value]) => {
      const name = kafkaKeyOf(profile, key);
      return [
        name,
        typeof value === 'number' || typeof value === 'boolean'
          ? value
          : (written(profile, name, key, value) as string),
      ];
    }),
  );
  const lines = change.showsLines ? linesFor(set, settings) : (change.lines ?? []);
  const told = change.showsLines
    ? []
    : entries.map(([key, value]) => `${nameOf(settings, key)} to ${asTyped(settings, key, value)}`);
  const removal = unset.length > 0 && `Remove ${listed(unset.map((key) => nameOf(settings, key)))}.`;
  const text = sentences(
    told.length > 0 &&
      `${entries.every(([key]) => isBrokerKey(key)) ? 'On every broker, set' : 'Set'} ${listed(told)}.`,
    ...(change.showsLines ? [change.text, removal] : [removal, change.text]),
    ...lines,
  );
  return {
    remedy,
    text,
    ...(entries.length > 0 && { set }),
    ...(unset.length > 0 && { unset: unset.map((key) => kafkaKeyOf(profile, key)) }),
    ...(lines.length > 0 && { lines }),
  };
}

function addsRefusal(before: Settings, after: Settings): boolean {
  const had = new Set(refusalsOf(before).map(({ code }) => code));
  return refusalsOf(after).some(({ code }) => !had.has(code));
}
