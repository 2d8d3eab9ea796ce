import { type Key, STRATEGY, type Values } from '../profiles/keys.ts';
import { rebalancesIncrementally, type Settings, settingOf, strategyIn } from '../profiles/settings.ts';
import type { Remedy } from './remedy.ts';

/** What a remedy comes to for one consumer. `text` follows the sentence that tells `set`, or stands alone. */
export interface Change {
  set?: Partial<Values> | undefined;
  unset?: Key[];
  text?: string | undefined;
  /** `set` is not told in a sentence, but follows `text` as lines to paste. */
  showsLines?: boolean | undefined;
  /** Other lines to paste. */
  lines?: string[] | undefined;
}

export type Result = Change | false | undefined;
export type Table<Kinds extends Remedy['kind']> = {
  [Kind in Kinds]: (remedy: Remedy & { kind: Kind }, settings: Settings) => Result;
};

export const has = ({ profile }: Settings, key: Key): boolean => settingOf(profile, key) !== undefined;
export const knows = ({ unknown }: Settings, key: Key): boolean => !unknown.has(key);

export function useStrategy(settings: Settings, name: string): Change | undefined {
  const { profile, values } = settings;
  const strategy = strategyIn(profile, name);
  if (!strategy) return undefined;
  if (knows(settings, STRATEGY) && values[STRATEGY].every((each) => strategyIn(profile, each) === strategy))
    return undefined;
  const shared = knows(settings, STRATEGY) && values[STRATEGY].some((each) => strategyIn(profile, each) === strategy);
  const changesProtocol = strategy.assignor.cooperative !== rebalancesIncrementally(settings);
  const roll =
    profile.refuses.mixedStrategies && changesProtocol
      ? `${profile.title} cannot list the new strategy together with the old one, so stop every member before you change it.`
      : 'In a running group, first deploy with both the new and the old strategy listed, and remove the old one in a second deploy.';
  const upgrade =
    !shared &&
    strategy.since &&
    `It needs ${profile.title} ${strategy.since} or newer, so upgrade older members first.`;
  const text = [upgrade, strategy.from && `Import it from ${strategy.from}.`, !shared && roll]
    .filter(Boolean)
    .join(' ');
  return { set: { [STRATEGY]: [strategy.spelling] }, text };
}
