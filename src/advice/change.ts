import { type Key, STRATEGY, type Values } from '../profiles/keys.ts';
import { nameOf, rebalancesIncrementally, type Settings, settingOf, strategyIn } from '../profiles/settings.ts';
import { sentences } from '../text/words.ts';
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

function howToSwitch(settings: Settings, toCooperative: boolean): string {
  const { profile } = settings;
  const changesProtocol = toCooperative !== rebalancesIncrementally(settings);
  if (changesProtocol && profile.refuses.mixedStrategies)
    return `${profile.title} cannot list the new strategy together with the old one, so stop every member before you change it.`;
  if (changesProtocol && !toCooperative && profile.staysCooperative)
    return `${profile.title} cannot safely go back to an eager strategy in a running group, so stop every member before you change it.`;
  if (nameOf(settings, STRATEGY) === profile.oneStrategyOption)
    return `That field takes only one strategy. So in a running group, remove it, deploy with both the new and the old strategy in ${settingOf(profile, STRATEGY)?.name}, and remove the old one in a second deploy.`;
  return 'In a running group, first deploy with both the new and the old strategy listed, and remove the old one in a second deploy.';
}

export function useStrategy(settings: Settings, name: string): Change | undefined {
  const { profile, values } = settings;
  const strategy = strategyIn(profile, name);
  if (!strategy) return undefined;
  if (knows(settings, STRATEGY) && values[STRATEGY].every((each) => strategyIn(profile, each) === strategy))
    return undefined;
  const shared = knows(settings, STRATEGY) && values[STRATEGY].some((each) => strategyIn(profile, each) === strategy);
  const upgrade =
    !shared &&
    strategy.since &&
    `It needs ${profile.title} ${strategy.since} or newer, so upgrade older members first.`;
  const text = sentences(
    upgrade,
    strategy.from && `Import it from ${strategy.from}.`,
    !shared && howToSwitch(settings, strategy.assignor.cooperative),
  );
  return { set: { [STRATEGY]: [strategy.spelling] }, text };
}
