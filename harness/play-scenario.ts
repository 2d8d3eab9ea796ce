import { setTimeout as sleep } from 'node:timers/promises';
import { mostOf } from '../src/algorithms/aggregates.ts';
import { explainLogs } from '../src/diagnose/logs/explain.ts';
import { LogEventStore } from '../src/diagnose/logs/log-event-store.ts';
import type { Cause } from '../src/group/rebalance.ts';
import type { Amount } from '../src/group/traffic.ts';
import { concurrencyAtBest, hasProcessing } from '../src/profiles/concurrency.ts';
import { isProcessingKey } from '../src/profiles/processing-option.ts';
import { isBrokerKey, kafkaKeyOf, usesNewProtocol } from '../src/profiles/settings.ts';
import { type Action, type MemberPlan, type Plan, plansOf } from '../src/scenario/plan.ts';
import type { SimulatedRebalance } from '../src/simulator/summary.ts';
import { scanLog } from '../src/sources/logs/scan.ts';
import type { Client } from './member.ts';
import { RealGroup } from './real-group.ts';

export interface RealRun {
  rebalances: Pick<SimulatedRebalance, 'startMs' | 'endMs' | 'cause'>[];
  loads: Record<string, number>;
  commitFailures: number;
  duplicates: number;
  /** Where members handle records side by side: how many they handled, and when the last one. */
  handled?: { records: number; untilMs: number };
}

/** The new protocol raises the epoch for each of the first members. Together they are the first rebalance. */
const FIRST_JOINS_MS = 2500;

/** Plays a scenario with real consumers. Its events keep to the clock, as that is what is being compared. */
export async function playScenario(scenario: Plan, broker: { bootstrap: string; logFile: string }): Promise<RealRun> {
  const group = new RealGroup(broker.bootstrap);
  try {
    await group.create(Object.fromEntries(scenario.topics));
    const plans = new Map(plansOf(scenario).map((plan) => [plan.id, plan]));
    for (const { id, settings } of plans.values()) await group.load(id, settings.profile.name as Client);
    group.keyOf = keyDealer(scenario);
    await group.write((topic) => Number(scenario.backlog.get(topic) ?? 0) / Number(scenario.topics.get(topic)));

    const startedAt = Date.now();
    startTraffic(group, scenario, startedAt);
    const play = async (action: Action): Promise<void> => {
      await sleep(startedAt + action.atMs - Date.now());
      await act(group, action, plans);
    };
    await Promise.all([...scenario.actions.map(play), sleep(scenario.durationMs)]);

    const records = group.records();
    const events = [...group.members.values()].flatMap((member) => member.events);
    // The broker logs a poll timeout of the new protocol or the plug-in as a plain leave, and its member lets go only at its next poll.
    const timeoutsIn = (name: string): number[] => {
      const { log } = group.member(name);
      const ofJava = usesNewProtocol(scenario.settings)
        ? log.matchAll(/^\[(\S+) (\S+),(\d+)\].*poll timeout has expired/gm)
        : [];
      const ofPlugin = log.matchAll(/"timestamp":"(\S{10})T(\S{8})\.(\d+)Z".*made no progress/g);
      return [...ofJava, ...ofPlugin].map(([, day, time, ms]) => Date.parse(`${day}T${time}.${ms}Z`));
    };
    const timeouts = [...plans.keys()].flatMap(timeoutsIn).map((at) => at - startedAt);
    const inGroup = ([name]: [string, unknown]): boolean =>
      timeoutsIn(name).every((at) => at < Number(group.member(name).standing?.at));
    const loads = Object.entries(group.held())
      .filter(inGroup)
      .map(([name, held]) => [name, Object.values(held).flat().length]);
    const rebalances = await rebalancesInLog(broker.logFile, group.id, startedAt, scenario.durationMs);
    for (const each of rebalances)
      if (timeouts.some((ms) => Math.abs(ms - each.startMs) < 1000)) each.cause = 'poll-timeout';
    // KafkaJS's requests carry no reason, so only the plug-in's line tells why its member asked for a rebalance.
    const logs = [...group.members.values()].map(({ log }) => log).join('\n');
    for (const [, at, cause] of logs.matchAll(/"timestamp":"([^"]+)".*: rebalanced.*"cause":"([^"]+)"/g)) {
      // A follow-up can end within milliseconds of its first round.
      const gapMs = ({ endMs }: { endMs: number }): number => Math.abs(startedAt + endMs - Date.parse(at));
      const [told] = rebalances.filter((each) => gapMs(each) < 300).sort((left, right) => gapMs(left) - gapMs(right));
      if (told?.cause === 'unknown') told.cause = cause as Cause;
    }
    const assignedAt = events.filter(({ event }) => event === 'assigned').map(({ at }) => at - startedAt);
    return {
      rebalances: usesNewProtocol(scenario.settings) ? endedByMembers(rebalances, assignedAt) : rebalances,
      loads: Object.fromEntries(loads),

      commitFailures: events.filter(({ event }) => event === 'commit-failed').length,
      duplicates: records.length - new Set(records).size,
      ...([...plans.values()].some(({ settings }) => concurrencyAtBest(settings).handlers > 1) && {
        handled: {
          records: records.length,
          untilMs: (mostOf(events, ({ event, at }) => (event === 'record' ? at : undefined)) ?? 0) - startedAt,
        },
      }),
    };
  } finally {
    await group.dispose();
  }
}

/** The busiest key gets its share of the records, and the others take turns. */
function keyDealer({ keys }: Plan): (topic: string) => string {
  let [all, others] = [0, 0];
  return (topic) => {
    const { count = Infinity, busiest = 0 } = keys.get(topic) ?? {};
    all++;
    return Math.floor(all * busiest) > Math.floor((all - 1) * busiest) ? 'busiest' : String(others++ % (count - 1));
  };
}

function startTraffic(group: RealGroup, { produce, actions }: Plan, startedAt: number): void {
  const changes = [
    ...[...produce].map(([topic, rates]) => ({ topic, rates, atMs: 0 })),
    ...actions.filter((action) => action.type === 'produce'),
  ];
  const written = new Map<string, number>();
  const totalBy = (topic: string, nowMs: number, rateOf: (rates: Amount) => number): number =>
    changes
      .filter((each) => each.topic === topic)
      .reduce(
        (sum, { rates, atMs }, at, all) =>
          sum + (rateOf(rates) * Math.max(0, Math.min(nowMs, all[at + 1]?.atMs ?? nowMs) - atMs)) / 1000,
        0,
      );
  let nowMs = 0;
  group.startFlow((topic, partition) => {
    if (partition === 0) nowMs = Date.now() - startedAt;
    const size = Number(group.sizes.get(topic));
    // A topic's rate is dealt to its partitions in turn.
    const inTurn = (records: number): number => Math.floor((records + size - 1 - partition) / size);
    const shared = Math.floor(totalBy(topic, nowMs, (rates) => (typeof rates === 'number' ? rates : 0)));
    const own = Math.floor(totalBy(topic, nowMs, (rates) => (typeof rates === 'number' ? 0 : (rates[partition] ?? 0))));
    const [sharedBefore, ownBefore] = [topic, `${topic} ${partition}`].map((key) => written.get(key) ?? 0);
    written.set(`${topic} ${partition}`, own);
    if (partition === size - 1) written.set(topic, shared);
    return inTurn(shared) - inTurn(sharedBefore) + own - ownBefore;
  });
}

function start(group: RealGroup, { id, topics, settings, assignors, processing, capacity }: MemberPlan): void {
  const keys = [...settings.given.keys()].filter(
    (key) =>
      !isBrokerKey(key) &&
      !isProcessingKey(key) &&
      key !== 'partition.assignment.strategy' &&
      key !== 'partitionsConsumedConcurrently',
  );
  const { handlers: concurrency, order: orderBy } = concurrencyAtBest(settings);
  const config = Object.fromEntries(
    keys.map((key) => [kafkaKeyOf(settings.profile, key), settings.values[key] as string | number | boolean]),
  );
  group.start(id, {
    topics: [...topics],
    config: settings.profile.hasHeartbeatCall
      ? { ...config, 'fetch.max.wait.ms': settings.values['fetch.max.wait.ms'] }
      : config,
    strategies: usesNewProtocol(settings) ? undefined : assignors.map(({ name }) => name),
    ...(hasProcessing(settings) ? { processing: { concurrency, orderBy } } : { concurrency }),
    processingMs: processing.maxMs,
    capacity,
  });
}

async function act(group: RealGroup, action: Action, plans: Map<string, MemberPlan>): Promise<void> {
  if (action.type === 'join') return start(group, action.plan);
  if (action.type === 'produce') return;
  if (action.type === 'grow') return group.grow(action.topic, action.partitions);
  if (action.type === 'subscribe') return group.subscribe(action.member, action.topics);
  const member = group.member(action.member);
  if (action.type === 'crash') return member.kill();
  if (action.type === 'pause') {
    member.freeze();
    await sleep(action.forMs);
    return member.thaw();
  }
  await member.close();
  if (action.type !== 'restart') return;
  await sleep(action.downMs);
  start(group, plans.get(action.member) as MemberPlan);
}

async function rebalancesInLog(
  file: string,
  group: string,
  startedAt: number,
  durationMs: number,
): Promise<RealRun['rebalances']> {
  const store = new LogEventStore(group);
  const lines = await scanLog(file, store);
  const { rebalances } = explainLogs(store, lines);
  const starts = [...rebalances.map(({ at }) => Date.parse(String(at)) - startedAt), durationMs];
  // One that never got its assignment lasts until the next begins.
  return rebalances.map(({ cause, durationMs: tookMs }, index) => {
    return { cause, startMs: starts[index], endMs: tookMs === null ? starts[index + 1] : starts[index] + tookMs };
  });
}

/** The broker does not log when a new-protocol group has caught up. Its members' last assignment shows it. */
function endedByMembers(all: RealRun['rebalances'], assignedAt: number[]): RealRun['rebalances'] {
  const rebalances = all.filter(({ startMs }, index) => index === 0 || startMs > FIRST_JOINS_MS);
  return rebalances.map((rebalance, index) => {
    const nextMs = rebalances[index + 1]?.startMs ?? Infinity;
    return { ...rebalance, endMs: Math.max(rebalance.startMs, ...assignedAt.filter((ms) => ms < nextMs)) };
  });
}
