import { cooperativeSticky, findBuiltIn, loadAware, range, roundRobin } from '../../assignors/strategies.ts';
import type { Figures } from '../../group/figures.ts';
import type { Owners } from '../../group/topics.ts';
import { count, plural, timesOver } from '../../text/words.ts';

export interface StrategyOutcome extends Figures {
  strategy: string;
  owners: Owners;
  /** The real leader may do worse. */
  bestCase?: boolean;
  /** A member has two partitions more than another that could take one of them. Every sticky leader works to end that. */
  isLopsided?: boolean;
}

export interface Recommendation {
  recommended: string;
  reason: string;
}

export function loadRange({ min, max }: Pick<Figures, 'min' | 'max'>): string {
  return min === max ? count(min) : `${count(min)} to ${count(max)}`;
}

export function localShare({ local, assigned }: Pick<Figures, 'local' | 'assigned'>): string {
  return `${Math.floor((100 * (local ?? 0)) / Math.max(1, assigned))}%`;
}

function gainsOver(ranged: StrategyOutcome, rival: StrategyOutcome): string[] {
  const gains: string[] = [];
  if (rival.squares > ranged.squares) return gains;
  if (rival.squares < ranged.squares) {
    const sameEnds = rival.min === ranged.min && rival.max === ranged.max;
    const against = sameEnds ? 'more evenly than range' : `where range gives ${loadRange(ranged)}`;
    gains.push(`gives each member ${loadRange(rival)} partitions, ${against}`);
  }
  if (rival.idle < ranged.idle) gains.push(`puts ${plural(ranged.idle - rival.idle, 'idle member')} to work`);
  if ((rival.local ?? 0) > (ranged.local ?? 0)) {
    gains.push(`reads ${localShare(rival)} of partitions in their own rack, where range reads ${localShare(ranged)}`);
  }
  if (rival.moved < ranged.moved)
    gains.push(`moves ${plural(rival.moved, 'partition')}, where range moves ${count(ranged.moved)}`);
  return gains;
}

/** Range, unless `sticky` or else round-robin does better. A best case counts only against what any sticky leader would even out. */
export function recommend(
  outcomes: StrategyOutcome[],
  sticky: StrategyOutcome,
  readsOn: boolean,
  startsWithRange = true,
): Recommendation {
  const [ranged, dealt] = [range, roundRobin].map(({ name }) => outcomes.find(({ strategy }) => strategy === name));
  if (!ranged || ranged.loads.length === 0) {
    return { recommended: range.name, reason: 'No members are known, so there is nothing to compare. Add some.' };
  }
  const isSure = !sticky.bestCase || Boolean(ranged.isLopsided);
  const mayGain = !isSure && gainsOver(ranged, sticky).length > 0;
  const doubt = mayGain
    ? ` ${sticky.strategy} is ahead only at best. Its real leader may do worse than that, and no single move would make range more even.`
    : '';
  const rival = isSure ? sticky : dealt && dealt.squares < ranged.squares ? dealt : ranged;
  const gains = gainsOver(ranged, rival);
  if (gains.length === 0) {
    const asWell = `balances this group as well as ${sticky.strategy} does, and moves no more.`;
    if (
      !startsWithRange &&
      dealt &&
      gainsOver(dealt, ranged).length === 0 &&
      dealt.squares <= ranged.squares &&
      !mayGain
    )
      return { recommended: dealt.strategy, reason: `The default is enough: round-robin ${asWell}` };
    const enough = startsWithRange ? `The default is enough: range ${asWell}` : `Range ${asWell}`;
    return { recommended: range.name, reason: mayGain ? `Nothing is sure to do better than range.${doubt}` : enough };
  }
  const price = rival.moved > ranged.moved ? ` Switching to it moves ${plural(rival.moved, 'partition')} once.` : '';
  const flows =
    readsOn && rival.strategy === cooperativeSticky.name
      ? ' Members keep reading the partitions that do not move.'
      : '';
  const why = rival.bestCase
    ? ' A real leader may fall short of those figures, but it does even out members that are as far apart as under range.'
    : doubt;
  return {
    recommended: rival.strategy,
    reason: `${rival.bestCase ? 'At best it' : 'It'} ${gains.join('. It ')}.${price}${flows}${why}`,
  };
}

/** What counts say stands, unless another strategy leaves the busiest member clearly less to do. */
export function recommendByWork(
  outcomes: StrategyOutcome[],
  usable: StrategyOutcome[],
  byCount: Recommendation,
  margin: number,
): Recommendation {
  const peakOf = (outcome: StrategyOutcome | undefined): number => outcome?.work?.peak ?? 0;
  const [counted, weighed] = [byCount.recommended, loadAware.name].map((name) =>
    outcomes.find(({ strategy }) => strategy === name),
  );
  const gains = (outcome: StrategyOutcome | undefined, over: StrategyOutcome | undefined): boolean =>
    outcome?.work !== undefined && peakOf(outcome) * (1 + margin) < peakOf(over);
  const against = (outcome: StrategyOutcome): string =>
    `gives the busiest member ${timesOver(peakOf(outcome))} its even share of the work, where ${byCount.recommended} gives ${timesOver(peakOf(counted))}`;
  if (weighed && usable.includes(weighed) && gains(weighed, counted)) {
    const follows =
      'It rebalances when the traffic shifts, and comes with the plug-ins for KafkaJS and @platformatic/kafka.';
    return {
      recommended: weighed.strategy,
      reason: `It ${against(weighed)}. Switching to it moves ${plural(weighed.moved, 'partition')}. ${follows}`,
    };
  }
  const [lightest] = usable.filter(({ bestCase }) => !bestCase).sort((left, right) => peakOf(left) - peakOf(right));
  const chosen = gains(lightest, counted) ? lightest : counted;
  const luck = findBuiltIn(lightest?.strategy ?? '')
    ? ' That depends on which members happen to get the busy partitions.'
    : '';
  const lacking = gains(weighed, chosen)
    ? ` Load-aware would give ${timesOver(peakOf(weighed))}, but only the plug-ins for KafkaJS and @platformatic/kafka have it.`
    : '';
  return {
    recommended: chosen?.strategy ?? byCount.recommended,
    reason: (chosen === counted ? byCount.reason : `It ${against(lightest)}.${luck}`) + lacking,
  };
}
