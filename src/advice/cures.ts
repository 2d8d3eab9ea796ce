// What ends a backlog, the cheapest first: more handlers in each process, then more processes, and more partitions last.

import { mostOf, sumOf } from '../algorithms/aggregates.ts';
import { groupBy } from '../algorithms/group-by.ts';
import type { Concurrency } from '../profiles/concurrency.ts';
import { percent, plural } from '../text/words.ts';
import { otherwise, type Remedy } from './remedy.ts';
import { type Demand, utilisationOf } from './utilisation.ts';

/** The traffic beyond today's that a number of members or partitions leaves room for. */
export const HEADROOM = 0.2;

/** Handlers cost little, so they are sized for this many times the traffic. A backlog then ends as fast as the traffic built it. */
const CATCH_UP = 2;

/** The `room` for a load that has that headroom in it. */
export const roomWith = (headroom: number): number => Math.max(CATCH_UP / (1 + headroom), 1 + HEADROOM);

/** A partition with this much more than its topic's mean is to blame, and not the number of partitions. */
export const HOT = 1.25;

/** A group that is given more than it can do. */
export interface Load {
  /** For each member of the group. */
  demands: Demand[][];
  concurrency: Concurrency;
}

const handlersOf = (demands: readonly Demand[]): number => sumOf(demands, ({ handlers }) => handlers);
const nameOf = ({ topic, partition }: Demand): string => `${topic}-${partition}`;

export const handlersFor = ({ demands }: Pick<Load, 'demands'>, room = CATCH_UP): number =>
  Math.max(1, Math.ceil(room * (mostOf(demands, handlersOf) ?? 0) - 1e-9));

/** Handlers are sized for `room` times the load, and members and partitions for `headroom` more than it. */
export function curesFor({ demands, concurrency }: Load, room = CATCH_UP, headroom = HEADROOM): Remedy[] {
  const busy = demands
    .flat()
    .filter(({ handlers }) => handlers > 0)
    .sort((left, right) => right.handlers - left.handlers);
  if (busy.length === 0) return [];
  const [hottest] = busy;
  const handlers = handlersFor({ demands }, room);
  const hotKey = concurrency.order === 'none' ? undefined : busy.find(hasHotKey);
  if (hotKey) return forHotKey(hotKey, handlers, headroom);

  const isRoomy = (1 + headroom) * hottest.handlers < 1;
  const byKey = { kind: 'handle-by-key', handlers, needsKeyOrder: !isRoomy } as const;
  const lastResort = lastResortFor(hottest, busy, concurrency, headroom);
  if (utilisationOf([hottest], concurrency) >= 1) {
    const lacksKeys = concurrency.order !== 'none' && busy.some((each) => each.isKeyless && each.handlers >= 1);
    return [lacksKeys ? { kind: 'handle-in-any-order', handlers } : byKey, lastResort];
  }

  const all = demands.flat();
  const sizeFor = (most: number): number =>
    Math.min(all.length, Math.max(demands.length + 1, Math.ceil(busy.length / Math.max(1, most))));
  const each = partitionsEach(busy, concurrency, 1 + headroom);
  const group = {
    size: demands.length,
    largestTopic: mostOf([...groupBy(all, ({ topic }) => topic).values()], ({ length }) => length) ?? 0,
  };
  const byPartition: Remedy = {
    ...group,
    kind: 'handle-by-partition',
    handlers: mostOf(demands, (own) => partitionsAtOnce(own, room)) ?? 1,
    held: mostOf(demands, ({ length }) => length) ?? 1,
    members: sizeFor(partitionsEach(busy, concurrency, room)),
  };
  const bySetting = { ...byKey, onlyBySetting: true };
  return [
    ...(isRoomy ? [byPartition, bySetting] : [bySetting, byPartition]),
    sizeFor(each) > demands.length
      ? { ...group, kind: 'add-members', members: sizeFor(each), headroom: each > 0 ? headroom : undefined }
      : otherwise('Speed up the handler. The group has a member for each partition, so more would be idle.'),
    ...(each > 0 ? [] : [lastResort]),
  ];
}

export const hasHotKey = ({ handlers, keyWidth, isKeyless }: Demand): boolean => !isKeyless && handlers >= keyWidth;

/** For a group that another assignment would let keep up. That asks nothing of the handler, but few clients can weigh traffic. */
export function balanceOr(what: 'totals' | 'each-topic' | 'work', cures: Remedy[]): Remedy[] {
  const byPartition = cures.filter(({ kind }) => kind === 'handle-by-partition');
  return [{ kind: 'balance', what, onlyBySetting: true }, ...byPartition, { kind: 'balance', what }];
}

/** How many partitions a member can have at that many times the traffic, even if it gets the busiest. */
function partitionsEach(busiestFirst: Demand[], concurrency: Concurrency, room: number): number {
  let [fits, fails] = [0, busiestFirst.length + 1];
  while (fails - fits > 1) {
    const middle = (fits + fails) >> 1;
    if (room * utilisationOf(busiestFirst.slice(0, middle), concurrency) <= 1) fits = middle;
    else fails = middle;
  }
  return fits;
}

/** Enough in whichever order a fetch has the partitions: at worst the busiest begins when the others have had all handlers. */
function partitionsAtOnce(own: Demand[], room: number): number {
  const most = mostOf(own, ({ handlers }) => handlers) ?? 0;
  const spare = 1 / room - most;
  return spare > 0 ? Math.min(own.length, Math.ceil((handlersOf(own) - most) / spare)) : own.length;
}

export function isHot(hottest: Demand, all: Demand[]): boolean {
  const own = all.filter(({ topic }) => topic === hottest.topic);
  return hottest.handlers * own.length > HOT * handlersOf(own);
}

function lastResortFor(hottest: Demand, all: Demand[], concurrency: Concurrency, headroom: number): Remedy {
  const own = all.filter(({ topic }) => topic === hottest.topic);
  if (isHot(hottest, all)) return SPREAD_THE_KEYS;
  const needed = Math.floor((1 + headroom) * sumOf(own, (each) => utilisationOf([each], concurrency))) + 1;
  return otherwise(
    `As a last resort, grow ${hottest.topic} to at least ${plural(Math.max(needed, own.length + 1), 'partition')} and run a member for each. That cannot be undone, it moves any keys to other partitions, and the records that wait stay where they are.`,
  );
}

export const SPREAD_THE_KEYS: Remedy = otherwise(
  'Speed up the handler, or have the producer spread the keys more evenly. More members do not help, since only one can read a partition.',
);

function forHotKey(demand: Demand, handlers: number, headroom: number): Remedy[] {
  const need = demand.handlers / demand.keyWidth;
  return [
    otherwise(
      `One key of ${nameOf(demand)} alone needs ${percent(need)} of a handler's time, and its records must run one at a time. So no concurrency, member or partition can help while it stays in order. Cut the time per record to ${percent(Math.floor(100 / (1 + headroom) / need) / 100 || 0.01)} or less, or have the producer split that key.`,
    ),
    { kind: 'handle-in-any-order', handlers },
  ];
}
