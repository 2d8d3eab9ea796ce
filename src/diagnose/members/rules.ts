// The rules for departures and rebalances. The live group, logs and simulated runs are all judged by them.

import { leastOf, mostOf, sumOf, topOf } from '../../algorithms/aggregates.ts';
import { lastAtMost } from '../../algorithms/buckets.ts';
import { groupBy } from '../../algorithms/group-by.ts';
import type { Observation, Scope, SeriesCode, StormRebalance } from '../catalogue/observation.ts';
import { THRESHOLDS } from '../thresholds.ts';
import { nameOfPartition } from '../timeline/events.ts';
import { type Departure, type DepartureCause, isRemoval, processOf, roundsIn, splitAtGaps } from './departure.ts';

/** One group's changes of members, each list in order of time. */
export interface Membership {
  departures: Departure[];
  joinsMs?: number[];
  /** Those that can be part of a storm. */
  rebalances?: StormRebalance[];
  /** Only for a live group. In a log or a run, nothing is known to be over. */
  nowMs?: number;
  /** Only the order is known, so two departures can lie weeks apart. */
  isUndated?: boolean;
}

/** Timeouts that one event causes lie within a heartbeat interval of each other. */
export const ONE_MOMENT_MS = 5000;

type Rule = (departures: Departure[], membership: Membership) => Observation | undefined;

const stayOf = ({ atMs, joinedMs = -Infinity }: Departure): number => atMs - joinedMs;

function scopeOf(departures: Departure[]): Scope & { departures: Departure[] } {
  return {
    departures,
    members: departures.map(({ member }) => member),
    partitions: [...new Set(departures.flatMap(({ partitions = [] }) => partitions))],
    fromMs: leastOf(departures, ({ atMs, silentMs = 0 }) => atMs - silentMs),
    toMs: mostOf(departures, ({ atMs }) => atMs),
  };
}

/** Of a live group only the latest series counts. */
function seriesIn(departures: Departure[], { nowMs }: Membership): Departure[][] {
  const all = splitAtGaps(departures, THRESHOLDS.recentMs + (mostOf(departures, ({ limit }) => limit?.ms) ?? 0));
  return nowMs === undefined ? all : all.slice(-1);
}

/** The next round is overdue. */
function hasEnded(series: Departure[], { nowMs }: Membership): boolean {
  const rounds = roundsIn(series);
  const [first, last] = [rounds[0], series[series.length - 1]];
  const periodMs = rounds.length > 1 ? (last.atMs - first.atMs) / (rounds.length - 1) : 0;
  // A supervisor waits ever longer before it restarts a process, whereas slow work comes back at once.
  const leastMs = last.cause === 'slow-work' ? 0 : THRESHOLDS.quietMs;
  return nowMs !== undefined && nowMs - last.atMs > Math.max(leastMs, 2 * periodMs);
}

/** Two removals can be chance, if the group recovered and the second member had worked for a while, or if that may have left by itself. */
const isLoop = (series: Departure[], { isUndated }: Membership): boolean =>
  series.length >= THRESHOLDS.rounds ||
  (series.length === 2 &&
    !isUndated &&
    series[1].orCause !== 'member-left' &&
    (!series[0].isRecovered ||
      series[1].silentMs === undefined ||
      series[1].joinedMs === undefined ||
      stayOf(series[1]) - series[1].silentMs <= THRESHOLDS.shortWorkMs));

/** Each of several members went once, and all within moments. In a live group the records show whether that lasts. */
const isOneMoment = (series: Departure[], { nowMs, isUndated }: Membership): boolean =>
  nowMs === undefined && !isUndated && series[series.length - 1].atMs - series[0].atMs <= ONE_MOMENT_MS;

/**
 * A process that dies is in a loop only if something restarts it. One that is run by hand or on a schedule has a few runs
 * close together by chance, so those count only if that is its habit.
 */
function isRestarted(own: Departure[]): boolean {
  const joinsMs = own.flatMap(({ joinedMs }) => joinedMs ?? []).sort((left, right) => left - right);
  const isBackSoon = ({ atMs, joinedMs = -Infinity }: Departure): boolean => {
    // The successor can join before the broker has given this one up.
    const next = lastAtMost(joinsMs, Math.max(joinedMs, atMs - THRESHOLDS.longestRestartMs)) + 1;
    return (joinsMs.at(next) ?? Infinity) - atMs <= THRESHOLDS.longestRestartMs;
  };
  const restarts = roundsIn(own).slice(0, -1).map(isBackSoon);
  let inARow = 0;
  for (const isRestart of restarts) {
    inARow = isRestart ? inARow + 1 : 0;
    if (inARow >= THRESHOLDS.rounds) return true;
  }
  return 2 * sumOf(restarts, Number) > restarts.length;
}

function ofRestarted(departures: Departure[]): Departure[] {
  const byName = [...groupBy(departures, ({ member }) => processOf(member)).values()];
  // Names that go only once can be those of one program that makes up a client id at each start.
  const programs = [...byName.filter(({ length }) => length > 1), byName.filter(({ length }) => length === 1).flat()];
  const restarted = new Set(programs.filter(isRestarted).flat());
  return departures.filter((each) => restarted.has(each));
}

interface Removal {
  cause: DepartureCause;
  once: SeriesCode;
  again: SeriesCode;
  /** Those of the removals that can be part of a loop. By default all can. */
  mayLoop?(departures: Departure[]): Departure[];
  /** Only for processes that are known to have run on. */
  isOfSurvivors?: boolean;
}

const removals =
  ({ cause, once, again, mayLoop, isOfSurvivors }: Removal): Rule =>
  (departures, membership) => {
    const survivors = new Set(departures.flatMap((each) => (each.hasSurvived ? processOf(each.member) : [])));
    const own = departures.filter(
      (each) => each.cause === cause && (!isOfSurvivors || survivors.has(processOf(each.member))),
    );
    const told = seriesIn(own, membership).flat();
    // One event can end several sessions at once.
    const loops = seriesIn(mayLoop?.(told) ?? told, membership).some((series) =>
      isLoop(cause === 'session-timeout' || isOneMoment(own, membership) ? roundsIn(series) : series, membership),
    );
    const isOrdinary = cause !== 'removed' && told.every(({ orCause }) => orCause === 'member-left');
    if (told.length === 0 || (!loops && isOrdinary)) return undefined;
    const { isCured = false, isRecovered = false, awayMs } = told[told.length - 1];
    const isOver = isCured || (isRecovered && (loops ? hasEnded(told, membership) : awayMs === undefined));
    return { ...scopeOf(told), code: loops ? again : once, isLoop: loops, isOver };
  };

/** Members come and go, and a partition's commit stays where it is. */
const restartsOnOneRecord: Rule = (departures, membership) => {
  const byPlace = groupBy(departures, ({ stuckAt }) => stuckAt && nameOfPartition(stuckAt));
  byPlace.delete(undefined);
  const [series = []] = [...byPlace.values()].filter((each) => roundsIn(each).length > 1);
  if (series.length === 0 || (membership.nowMs ?? 0) - series[series.length - 1].atMs > THRESHOLDS.recentMs)
    return undefined;
  const all = departures.filter(({ atMs }) => atMs >= series[0].atMs);
  const isLoop = roundsIn(series).length >= THRESHOLDS.rounds;
  return { ...scopeOf(all), code: 'stalled', place: series[0].stuckAt, causes: ['restarts'], isLoop };
};

/** The last rounds of clean leaves that some member sat through. Without one, they were deploys or the runs of a job. */
function visitsIn(departures: Departure[], membership: Membership): Departure[] {
  const rounds = topOf([[], ...seriesIn(departures, membership).map(roundsIn)], ({ length }) => length);
  const { witnessSinceMs = -Infinity } = rounds.at(-1) ?? {};
  return rounds.filter(({ atMs }) => atMs >= witnessSinceMs);
}

/** One process that keeps closing its consumer. */
const briefStays: Rule = (departures, membership) => {
  const left = departures.filter((each) => !isRemoval(each));
  for (const own of groupBy(left, ({ member }) => processOf(member)).values()) {
    const visits = visitsIn(own, membership);
    const brief = visits.slice(1).filter((each) => stayOf(each) <= THRESHOLDS.shortStayMs).length;
    const isQuick = 1 + brief >= THRESHOLDS.rounds && 2 * brief >= visits.length - 1;
    const isLoop = isQuick && !visits.every(({ mayBeMeant }) => mayBeMeant);
    if (isQuick || (visits.length >= THRESHOLDS.rounds && visits.some(({ orCause }) => orCause)))
      return {
        ...scopeOf(own.slice(own.indexOf(visits[0]))),
        code: 'crash-loop',
        isLoop,
        isOver: hasEnded(visits, membership),
      };
  }
  return undefined;
};

const scalingChurn: Rule = (departures, membership) => {
  const left = departures.filter((each) => !isRemoval(each) && each.joinedMs !== undefined);
  const [visits, { joinsMs = [] }] = [visitsIn(left, membership), membership];
  const last = visits.at(-1);
  if (last?.witnessSinceMs === undefined) return undefined;
  // The join after the last leave begins a round too, unless it can be a restart, which has its own rule.
  const isRestart = visits.every(
    (each) => processOf(each.member) === processOf(last.member) && stayOf(each) <= THRESHOLDS.shortStayMs,
  );
  const isBack = !isRestart && joinsMs.some((atMs) => atMs > last.atMs);
  if (visits.length + Number(isBack) < THRESHOLDS.rounds) return undefined;
  const { joinedMs: fromMs = last.atMs } = visits[0];
  const joined = joinsMs.filter((atMs) => atMs >= fromMs).length;
  const scope = scopeOf(left.filter(({ atMs }) => atMs >= fromMs));
  return { ...scope, fromMs, code: 'scaling-churn', joined, isOver: hasEnded(visits, membership) };
};

/** Departures that no other rule has accounted for. */
const ordinaryChanges: Rule = (departures, { nowMs, joinsMs = [] }) => {
  const left = departures.filter(({ atMs }) => nowMs === undefined || atMs > nowMs - THRESHOLDS.recentMs);
  const described = splitAtGaps(left, THRESHOLDS.recentMs).map((series) => {
    const [first, last] = [series[0], series[series.length - 1]];
    // A successor can be started before the member that it replaces is stopped.
    const fromMs = Math.max(first.atMs - THRESHOLDS.shortStayMs, first.joinedMs ?? -Infinity);
    const joined = joinsMs.filter((atMs) => atMs > fromMs && atMs < last.atMs + THRESHOLDS.recentMs).length;
    const old = series.filter(({ joinedMs = -Infinity }) => joinedMs < first.atMs);
    const isClean = series.every((each) => !isRemoval(each) && !each.stuckAt);
    return { series, joined, isDeploy: isClean && old.length > 1 && joined > 1 && first.witnessSinceMs !== Infinity };
  });
  const deploys = described.filter(({ isDeploy }) => isDeploy);
  const told = deploys.length > 0 ? deploys : described;
  if (told.length === 0) return undefined;
  const joined = sumOf(told, (each) => each.joined);
  const scope = scopeOf(told.flatMap(({ series }) => series));
  return { ...scope, members: [], code: deploys.length > 0 ? 'rolling-deploy' : 'rebalancing', joined };
};

/** The more exact come first, since a departure that one rule accounts for is not offered to the next. */
const RULES: Rule[] = [
  removals({ cause: 'slow-work', once: 'slow-batch', again: 'slow-batch-loop' }),
  removals({ cause: 'rebalance-timeout', once: 'held-up-rebalance', again: 'held-up-rebalance' }),
  restartsOnOneRecord,
  removals({
    cause: 'session-timeout',
    once: 'missed-heartbeats',
    again: 'missed-heartbeats-loop',
    isOfSurvivors: true,
  }),
  removals({ cause: 'session-timeout', once: 'missed-heartbeats', again: 'crash-loop', mayLoop: ofRestarted }),
  removals({ cause: 'removed', once: 'thrown-out', again: 'thrown-out' }),
  briefStays,
  scalingChurn,
  ordinaryChanges,
];

/** It takes the place of a finding about that member's removal alone. A member of a loop that goes on is expected back. */
function withLostMembers(found: Observation[], { departures, nowMs }: Membership): Observation[] {
  const loops = found.filter((each) => each.code === 'stalled' || ('isLoop' in each && each.isLoop));
  const running = loops.filter(
    (each) => nowMs !== undefined && !hasEnded(each.departures ?? [], { departures, nowMs }),
  );
  const lost = departures.filter(
    (each) => (each.awayMs ?? 0) >= THRESHOLDS.quietMs && !running.some((loop) => loop.departures?.includes(each)),
  );
  if (lost.length === 0) return found;
  const others = found.filter((each) => loops.includes(each) || !each.departures?.every((one) => lost.includes(one)));
  return [{ ...scopeOf(lost), toMs: nowMs, code: 'never-rejoined' }, ...others];
}

function storm({ rebalances = [], nowMs }: Membership, explained: ReadonlySet<Departure>): Observation | undefined {
  const storms = splitAtGaps(rebalances, THRESHOLDS.stormGapMs).filter((series) => {
    const open = series.filter(({ departures }) => !departures.some((each) => explained.has(each)));
    // Each departure that a more exact finding explains brings a join and follow-ups with it.
    if (4 * (series.length - open.length) >= series.length) return false;
    const isOver = nowMs !== undefined && nowMs - series[series.length - 1].atMs > THRESHOLDS.stormGapMs;
    const unexplained = open.filter(({ isOrdinary }) => !isOrdinary);
    return !isOver && (unexplained.length >= THRESHOLDS.stormUnexplained || open.length >= THRESHOLDS.stormOfAnyKind);
  });
  if (storms.length === 0) return undefined;
  const worst = topOf(storms, ({ length }) => length);
  const scope = { members: [], fromMs: worst[0].atMs, toMs: worst[worst.length - 1].atMs };
  return { ...scope, code: 'rebalance-storm', rebalances: worst, isLive: nowMs !== undefined };
}

export function judgeMembers(membership: Membership): Observation[] {
  const found: Observation[] = [];
  const explained = new Set<Departure>();
  for (const rule of RULES) {
    const observation = rule(
      membership.departures.filter((each) => !explained.has(each)),
      membership,
    );
    if (!observation) continue;
    found.push(observation);
    // Members that go as soon as they have come can still be a storm.
    for (const each of observation.departures ?? [])
      if (observation.code !== 'rebalancing' || (each.joinedMs !== undefined && stayOf(each) > THRESHOLDS.shortStayMs))
        explained.add(each);
  }
  return [withLostMembers(found, membership), storm(membership, explained) ?? []].flat();
}
