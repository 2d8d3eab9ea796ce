// A setting that no run reads may be a password, so its value never leaves the file that it came from.

import { keyInAnyClient } from '../profiles/settings.ts';
import { isMapping } from '../text/shape.ts';
import { couldChangeARealRun } from './config.ts';
import type { Scenario } from './scenario.ts';

/** `standIn` gives an unused setting its new value, or undefined to drop it. */
function replaceUnused(scenario: Scenario, standIn: (name: string) => string | undefined): Scenario {
  const pruned = <Holder>(holder: Holder): Holder => {
    if (!isMapping(holder) || !('config' in holder)) return holder;
    const kept = Object.entries(holder.config ?? {})
      .map(([name, value]) => [name, keyInAnyClient(name) ? value : standIn(name)])
      .filter(([, value]) => value !== undefined);
    const { config: _, ...rest } = holder;
    return (kept.length > 0 ? { ...holder, config: Object.fromEntries(kept) } : rest) as Holder;
  };
  const { members, events } = scenario;
  return {
    ...pruned(scenario),
    members: Array.isArray(members) ? members.map(pruned) : members,
    ...(events && {
      events: events.map((event) => ('join' in event ? { ...event, join: pruned(event.join) } : event)),
    }),
  };
}

export const withoutUnusedSettings = (scenario: Scenario): Scenario => replaceUnused(scenario, () => undefined);

/** Keeps the names that a run reports as not simulated, so that it has the same findings as one of the whole file. */
export const withoutUnusedValues = (scenario: Scenario): Scenario =>
  replaceUnused(scenario, (name) => (couldChangeARealRun(name) ? 'not kept' : undefined));
