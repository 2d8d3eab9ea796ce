import { mostOf, sumOf } from '../../algorithms/aggregates.ts';
import { groupBy } from '../../algorithms/group-by.ts';
import type { Cause } from '../../group/rebalance.ts';
import { type Departure, hostOf } from '../members/departure.ts';
import type { PartitionTimeline } from '../timeline/partition-timeline.ts';
import { handledOn } from './causes/pace.ts';
import { inRateOf } from './context.ts';
import type { Examination } from './examine.ts';

/** Rates are records a second. */
export interface RatesAndLag {
  in: number;
  out: number;
  /** Null if that of any partition is not known, as for one without a commit. */
  lag: number | null;
  /** The lag of the other partitions, where `lag` is null. */
  knownLag?: number | undefined;
  /** The age of the oldest waiting record. Null where that cannot be told. */
  lagMs: number | null;
}

/** A timeline as plain data. */
export interface WindowFigures extends RatesAndLag {
  at: string;
  durationMs: number;
  members: (RatesAndLag & { id: string; clientId: string; host: string; partitions: number })[];
  /** A record is late after `deadlineMs`, which is null where the lag is not known. */
  partitions: (RatesAndLag & { topic: string; partition: number; owner: string | null; deadlineMs: number | null })[];
  /** Times count from `at`, and so do `produced` and `committed`. Partitions without a commit are not in `lag`. */
  series: { atMs: number[]; lag: number[]; produced: number[]; committed: number[]; members: number[] };
  rebalances: { at: string; cause: Cause; member: string | null; durationMs: number | null }[];
}

const SERIES_STEP_MS = 250;
const rounded = (rate: number): number => Number(rate.toPrecision(4));

/** From commit to commit, since commits come in steps. */
function outRateOf(
  { finished }: PartitionTimeline,
  handledAt: ReturnType<typeof handledOn>,
  fromMs: number,
  nowMs: number,
): number {
  const all = finished.since(fromMs);
  if (all.length === 0) return 0;
  const [firstMs, lastMs] = [all[0].atMs, all[all.length - 1].atMs];
  const isRegular = lastMs - firstMs > (nowMs - fromMs) / 2;
  const before = (isRegular ? undefined : handledAt(fromMs)) ?? handledAt(firstMs);
  const records = (handledAt(lastMs) ?? 0) - (before ?? 0);
  return Math.max(0, (1000 * records) / (isRegular ? lastMs - firstMs : nowMs - fromMs));
}

/** A member's silence tells why it left, which the members before and after a rebalance do not. */
function causeOf({ cause, orCause }: Departure): Cause {
  if (cause === 'slow-work') return orCause === 'session-timeout' ? orCause : 'poll-timeout';
  return cause === 'member-left' || cause === 'session-timeout' ? cause : 'unknown';
}

export function figuresOf(
  { context, waits, departures, ratesFromMs }: NonNullable<Examination['seen']>,
  mostPoints: number,
): WindowFigures {
  const { timeline, partitions, nowMs } = context;
  const { members, fromMs } = timeline;
  const handled = new Map(partitions.map((each) => [each, handledOn(context, each)]));
  const flows = new Map(
    [...handled].map(([each, handledAt]) => [
      each,
      { out: outRateOf(each, handledAt, ratesFromMs, nowMs), lag: each.lag, ageMs: each.ageMs(nowMs) },
    ]),
  );
  const flowOf = (some: PartitionTimeline[], isWhole = true): RatesAndLag => {
    const own = some.flatMap((each) => flows.get(each) ?? []);
    const [lag, ageMs = 0] = [sumOf(own, (each) => each.lag), mostOf(own, (each) => each.ageMs)];
    const isKnown = isWhole && own.every((each) => each.lag !== undefined);
    return {
      in: rounded(inRateOf(some, ratesFromMs, nowMs)),
      out: rounded(sumOf(own, ({ out }) => out)),
      ...(isKnown ? { lag } : { lag: null, knownLag: lag }),
      lagMs: ageMs === 0 && (!isKnown || own.some((each) => each.ageMs === undefined)) ? null : Math.round(ageMs),
    };
  };
  const steps = Math.max(1, Math.min(mostPoints, Math.floor((nowMs - fromMs) / SERIES_STEP_MS)));
  const times = Array.from({ length: steps + 1 }, (_, step) => Math.round(fromMs + (step * (nowMs - fromMs)) / steps));
  const committed = partitions.filter(({ finished, ends }) => (finished.latest ?? Infinity) <= (ends.latest ?? 0));
  // Before its first known commit, a partition stood no further than that commit.
  const firstOffsets = committed.map(
    ({ finished, ends }) => finished.at(fromMs) ?? Math.min(ends.at(fromMs), finished.first ?? 0),
  );
  const series: WindowFigures['series'] = { atMs: [], lag: [], produced: [], committed: [], members: [] };
  for (const atMs of times) {
    let [lag, done] = [0, 0];
    committed.forEach((partition, at) => {
      const { finished, ends } = partition;
      const offset = finished.at(atMs) ?? firstOffsets[at];
      lag += Math.max(0, ends.at(atMs) - offset);
      done += (handled.get(partition)?.(atMs) ?? offset) - firstOffsets[at];
    });
    series.atMs.push(atMs - times[0]);
    series.lag.push(Math.round(lag));
    series.committed.push(Math.round(done));
    series.produced.push(Math.round(sumOf(partitions, ({ ends }) => ends.at(atMs) - ends.at(fromMs))));
    series.members.push(members.countAt(Math.max(atMs, members.fromMs ?? atMs)));
  }
  const leftAt = groupBy(departures, ({ member }) => member.id);
  return {
    at: new Date(times[0]).toISOString(),
    durationMs: times[steps] - times[0],
    ...flowOf(partitions, timeline.deniedTopics.length === 0 && (partitions.length > 0 || members.present.length > 0)),
    members: members.present.map((member) => ({
      id: member.id,
      clientId: member.clientId,
      host: hostOf(member),
      partitions: member.partitions.length,
      ...flowOf(
        member.partitions,
        member.partitions.every((each) => flows.has(each)),
      ),
    })),
    partitions: partitions.map((each) => ({
      topic: each.topic,
      partition: each.partition,
      owner: each.owner?.id ?? null,
      deadlineMs: waits.has(each) ? Math.round(waits.get(each)?.deadlineMs ?? 0) : null,
      ...flowOf([each]),
    })),
    series,
    rebalances: members.rebalances.map(({ atMs, cause, member, durationMs }) => {
      const [departure] =
        (cause === 'unknown' && (leftAt.get(String(member)) ?? departures.filter((each) => each.atMs === atMs))) || [];
      return {
        at: new Date(atMs).toISOString(),
        cause: departure ? causeOf(departure) : cause,
        member: departure?.member.id ?? member,
        durationMs,
      };
    }),
  };
}
