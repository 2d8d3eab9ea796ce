import { diagnose } from '../../src/diagnose/doctor/doctor.ts';
import { examine, waitOf } from '../../src/diagnose/doctor/examine.ts';
import { NO_FILES } from '../../src/diagnose/doctor/input.ts';
import { GroupTimeline } from '../../src/diagnose/timeline/group-timeline.ts';
import { runScenario } from '../../src/simulator/run-scenario.ts';
import { offsetsToDate, pastTraffic } from '../../src/sources/live/past-traffic.ts';

export const EPOCH_MS = Date.UTC(2026, 0, 1);
const HOUR_MS = 3_600_000;
const MOST_WAIT_MS = 30_000;

/** Each partition's end offset over time, from a scenario's `produce` and its changes. */
function trafficOf({ topics, produce, events }) {
  const phases = [{ at: '0ms', produce }, ...events.filter((each) => each.produce)].map((each) => ({
    fromMs: Number.parseInt(each.at, 10),
    rates: each.produce.t,
  }));
  const endAt = (partition, atMs) =>
    Math.floor(
      phases.reduce(
        (sum, { fromMs, rates }, at) =>
          sum + (rates[partition] * Math.max(0, Math.min(atMs, phases[at + 1]?.fromMs ?? atMs) - fromMs)) / 1000,
        0,
      ),
    );
  const writtenAt = (partition, offset, latestMs) => {
    let [low, high] = [0, latestMs];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (endAt(partition, middle) > offset) high = middle;
      else low = middle;
    }
    return high;
  };
  return { size: topics.t, endAt, writtenAt };
}

/** What the offsets topic would hold of a run, and when the group was rebalancing. */
function historyOf(scenario, { isClientShown, drops = () => false }) {
  const { config, client } = scenario;
  const isNew = config['group.protocol'] === 'consumer';
  const [history, unsettled] = [[], []];
  let [seats, ids, epoch, written] = [[], 0, 0, undefined];
  const crashed = new Set();
  const describe = (settled) => ({
    type: isNew ? 'consumer' : 'classic',
    state: seats.length === 0 ? 'Empty' : settled ? 'Stable' : 'Reconciling',
    settled,
    strategy: client === 'kafkajs' ? 'RoundRobinAssigner' : 'range',
    client: isClientShown || client === 'kafkajs' ? client : undefined,
    members: seats.map(({ id, name, holds }) => ({
      id,
      clientId: name,
      host: `/${name}`,
      topics: ['t'],
      owned: new Map([['t', holds]]),
      epoch,
      sessionTimeoutMs: config['session.timeout.ms'],
      rebalanceTimeoutMs: config['max.poll.interval.ms'],
    })),
  });
  const write = (atMs, settled) => {
    written = describe(settled);
    history.push({
      type: 'members',
      atMs,
      description: written,
      isFirstEver: !history.some(({ type }) => type === 'members'),
    });
  };
  const isRebalancing = () => unsettled.at(-1)?.toMs === Infinity;
  const onEvent = (event) => {
    const { type, member: name, atMs } = event;
    if (type === 'handled' || type === 'committed') return;
    const live = seats.find((each) => each.name === name && !each.isDead);
    const before = type === 'offsets-stored' ? undefined : JSON.stringify(seats);
    if (type === 'offsets-stored') {
      for (const { number: partition, offset } of event.offsets)
        if (!drops(partition, atMs)) history.push({ type: 'commit', atMs, topic: 't', partition, offset });
    } else if (type === 'action' && event.action.type === 'crash') crashed.add(event.action.member);
    else if (type === 'rebalance-started') {
      epoch++;
      unsettled.push({ fromMs: atMs, toMs: Infinity });
    } else if (type === 'rebalance-ended') {
      unsettled.at(-1).toMs = atMs;
      if (event.members === 0) seats = [];
      write(atMs, true);
    } else if (type === 'expired') {
      const gone = seats.find((each) => each.name === name && each.isDead) ?? live;
      seats = seats.filter((each) => each !== gone);
    } else if (type === 'state' && event.state === 'down' && crashed.delete(name) && live) live.isDead = true;
    else if (type === 'state' && (event.state === 'down' || event.state === 'out'))
      seats = seats.filter((each) => each !== live);
    else if (type === 'state' && !live && event.state === 'waiting')
      seats.push({ id: `${name}-${++ids}`, name, holds: [] });
    else if (type === 'state' && live && event.state === 'working') {
      live.holds = event.holds.map(({ number }) => number);
      // A classic member learns of its assignment after the coordinator has written it down.
      const told = !isNew && !isRebalancing() && written?.members.find(({ id }) => id === live.id);
      if (told) told.owned = new Map([['t', live.holds]]);
    }
    if (isNew && before && JSON.stringify(seats) !== before) write(atMs, !isRebalancing());
  };
  runScenario(scenario, { trace: true, onEvent });
  return { history, unsettled };
}

/**
 * Plays a scenario of one topic `t`, with its times in ms, and returns a function that polls the group at a time of the run.
 * `alter` can change what a poll sees of a partition.
 */
export function simulatedGroup(scenario, options = {}) {
  const { alter = (sample) => sample, readsHistory = true } = options;
  const traffic = trafficOf(scenario);
  const { history, unsettled } = historyOf(scenario, options);
  const timeline = new GroupTimeline('g', { windowMs: HOUR_MS, mostPoints: options.mostPoints ?? 400 });
  const commits = [];
  let [next, description, firstPoll] = [0, undefined, undefined];
  const poll = async (atMs) => {
    for (; history[next]?.atMs <= atMs; next++) {
      const event = history[next];
      if (event.type === 'commit') commits[event.partition] = event.offset;
      else description = event.description;
      if (readsHistory) timeline.add({ ...event, atMs: EPOCH_MS + event.atMs });
    }
    const settled = !unsettled.some(({ fromMs, toMs }) => fromMs <= atMs && atMs < toMs);
    const members = description.members.map(({ sessionTimeoutMs, rebalanceTimeoutMs, ...shown }) => shown);
    const partitions = Array.from({ length: traffic.size }, (_, partition) => {
      const end = Math.max(traffic.endAt(partition, atMs), commits[partition] ?? 0);
      return alter(
        { topic: 't', partition, commit: commits[partition], start: 0, end, lastStable: end },
        atMs,
        traffic,
      );
    });
    timeline.add({
      type: 'sample',
      atMs: EPOCH_MS + atMs,
      description: { ...description, members, settled, ...(!settled && { state: 'PreparingRebalance' }) },
      partitions,
      deniedTopics: [],
      history: readsHistory ? { fromMs: EPOCH_MS + atMs - HOUR_MS } : undefined,
    });
    if (timeline.polls === 1) firstPoll = partitions.map(({ end }) => [EPOCH_MS + atMs, end]);
    if (timeline.polls !== 2) return timeline;
    const polled = timeline.partitions.map((each) => ({
      ...{ topic: each.topic, partition: each.partition, start: each.start },
      first: firstPoll[each.partition],
      second: [EPOCH_MS + atMs, each.ends.latest],
      waiting: offsetsToDate(each),
    }));
    const lookUp = async (asked, timeOf) =>
      asked.map((each) => {
        const offset = Math.max(each.start, traffic.endAt(each.partition, Math.max(0, timeOf(each) - EPOCH_MS - 1)));
        const isThere = offset < traffic.endAt(each.partition, atMs);
        return isThere
          ? { offset, timestamp: EPOCH_MS + traffic.writtenAt(each.partition, offset, atMs) }
          : { offset: -1, timestamp: -1 };
      });
    for (const [partition, points] of (await pastTraffic(polled, HOUR_MS, lookUp)).entries())
      timeline.add({ type: 'written', topic: 't', partition, points });
    return timeline;
  };
  return poll;
}

/** What doctor says at that time. Like the command, it goes on polling while that can settle the verdict. */
export async function doctorAt(poll, atMs, { isNamed = false, ...evidence } = {}) {
  await poll(atMs);
  let timeline;
  for (let waitedMs = 400; waitedMs <= MOST_WAIT_MS + 400; waitedMs += 1000) {
    timeline = await poll(atMs + waitedMs);
    if (!(waitOf(examine(timeline, { isNamed })) <= MOST_WAIT_MS - waitedMs)) break;
  }
  return diagnose({
    ...NO_FILES,
    timelines: [timeline],
    named: isNamed ? ['g'] : [],
    ...evidence,
  }).groups[0];
}
