import { topOf } from '../../../algorithms/aggregates.ts';
import { indexGroup } from '../../../group/index-group.ts';
import type { IndexedGroup } from '../../../group/indexed-group.ts';
import type { KeyedGroup } from '../../../group/keys.ts';
import type { Snapshot } from '../../../group/snapshot.ts';
import { hasProcessing } from '../../../profiles/concurrency.ts';
import { demandsOf, overloadOf, type PartitionWork, topicOf } from '../../balance/work.ts';
import type { MemberRates, Observation, Scope } from '../../catalogue/observation.ts';
import type { Context } from '../context.ts';
import type { Progress } from '../harm/progress.ts';
import { type Pace, QUICKER, ratesOf, showsProcessing } from './pace.ts';

/** Traffic that differs by more between partitions needs a strategy that weighs it. */
const SKEWED = 1.5;

/** A partition that its keys hold back has as many handlers at work as its rate shows. */
function withKeyWidths(group: IndexedGroup, keyBound: Pace['keyBound'], speed: number | undefined): KeyedGroup {
  if (keyBound.size === 0 || speed === undefined) return group;
  const keyWidths = Array.from(group.claims.owners, () => Infinity);
  for (const [{ topic, partition }, outRate] of keyBound)
    keyWidths[group.topicStart[group.topicNames.indexOf(topic)] + partition] = outRate / speed;
  return { ...group, keyWidths };
}

/** Why members lose ground. */
export function overloadIn(
  context: Context,
  scope: Scope,
  all: Progress[],
  snapshot: Snapshot,
  { concurrency, speed, keyBound }: Pace,
): Observation {
  const ratesIn = (state: Progress['state']): MemberRates[] =>
    all.filter((each) => each.state === state).map((each) => ratesOf(context, each));
  const behind = ratesIn('growing');
  const worst = topOf(behind, ({ inRate }) => inRate);
  const group = withKeyWidths(indexGroup(snapshot.group), keyBound, speed);
  const load =
    speed !== undefined && worst.member
      ? { demands: demandsOf(group, group.claims.owners, speed), concurrency }
      : undefined;
  const seen = {
    ...scope,
    ...worst,
    others: behind.length - 1,
    commitsWholeFetches: commitsWholeFetches(context),
    load,
    isKeyBound:
      keyBound.size > 0 || (concurrency.order === 'key' && context.recordMs === undefined ? undefined : false),
  };
  const least = Math.max(QUICKER * (worst.outRate ?? Infinity), worst.inRate / QUICKER);
  const quicker = ratesIn('ok').find(({ inRate }) => inRate > least);
  if (quicker) return { ...seen, code: 'lag-on-one-member', quicker };

  const size = group.members.length;
  if (!group.traffic || size === 0 || !worst.member)
    return { ...seen, code: 'falling-behind', speed: undefined, recordMs: undefined, size, rates: [] };
  const overload = overloadOf(group, speed, concurrency);
  const hotPartition = ({ partition, work, share }: PartitionWork, bestRate?: number): Observation => {
    const topic = topicOf(group, partition);
    const place = { topic, partition: partition - group.topicStart[group.topicNames.indexOf(topic)] };
    return { ...seen, code: 'hot-partition', place, rate: work, share, bestRate };
  };
  if (overload.kind === 'hot-partition') return hotPartition(overload.flow);
  const { kind, best, hot, flows } = overload;
  const rates = flows.map(({ work }) => work);
  if (kind === 'falling-behind')
    return {
      ...seen,
      code: kind,
      speed: speed === undefined || keyBound.size > 0 ? undefined : speed * concurrency.handlers,
      recordMs: showsProcessing(context) ? undefined : speed && 1000 / speed,
      size,
      rates,
    };
  return hot
    ? hotPartition(hot, best)
    : { ...seen, code: kind, bestRate: best, isSkewed: rates[0] > SKEWED * rates[rates.length - 1] };
}

/** Such a client's commit interval is off by default. */
export const commitsWholeFetches = (context: Context): boolean =>
  context.profile?.play?.loop === 'fetches' &&
  !context.settings?.values['auto.commit.interval.ms'] &&
  !showsProcessing(context) &&
  !(context.settings && hasProcessing(context.settings));
