import { dice, seeds } from './random-group.ts';

const S = 1000;
const ms = (amount) => `${Math.round(amount)}ms`;

/** A group that keeps up, with a seeded size, rate, timeouts and commit rhythm. */
function soundGroup(seed) {
  const random = dice(seed);
  const { pick, below, chance } = random;
  const client = pick(['java', 'librdkafka', 'kafkajs']);
  const isNew = client !== 'kafkajs' && chance(0.35);
  const size = 1 + below(4);
  const partitions = size * (1 + below(3));
  const recordMs = pick(client === 'librdkafka' ? [20, 50, 100, 100] : [5, 20, 50, 100]);
  const load = pick([0.05, 0.2, 0.4]);
  const rate = (load * size * S) / recordMs / partitions;
  const pollMs = client === 'kafkajs' ? 60 * S : pick([60, 120, 300]) * S;
  const sessionMs = isNew ? undefined : pick(client === 'kafkajs' ? [15, 30] : [10, 30, 45]) * S;
  const commitMs = pick(client === 'kafkajs' ? [0, 0, 5 * S, 20 * S] : [S, 5 * S, 5 * S, 20 * S, 60 * S]);
  const batch = Math.min(500, Math.floor(pollMs / 4 / recordMs));
  const config = {
    'max.poll.interval.ms': pollMs,
    'auto.commit.interval.ms': commitMs,
    ...(isNew ? { 'group.protocol': 'consumer' } : { 'session.timeout.ms': sessionMs }),
    ...(!isNew && client !== 'kafkajs' && { 'partition.assignment.strategy': pick(['range', 'cooperative-sticky']) }),
    ...(client === 'java' && { 'max.poll.records': batch, 'enable.auto.commit': chance(0.7) }),
    ...(client === 'librdkafka' && { 'enable.auto.offset.store': false }),
  };
  const members = seeds(size).map((at) => `pod-${at}`);
  const ratesAt = (factor) => ({ t: new Array(partitions).fill(factor * rate) });
  const scenario = {
    client,
    topics: { t: partitions },
    members,
    produce: ratesAt(1),
    processing: ms(recordMs),
    config,
    events: [],
  };
  const event = (atMs, what) => scenario.events.push({ at: ms(atMs), ...what });
  const onsetMs = (200 + below(200)) * S;
  const options = { isClientShown: chance(0.5) };
  return {
    ...random,
    scenario,
    options,
    event,
    ratesAt,
    members,
    partitions,
    load,
    recordMs,
    pollMs,
    sessionMs: sessionMs ?? 45 * S,
    commitMs,
    batch,
    onsetMs,
  };
}

/** Each returns the time at which doctor looks. */
const HEALTHY = {
  steady: ({ onsetMs }) => onsetMs,
  idle({ event, ratesAt, onsetMs, below }) {
    event(onsetMs, { produce: ratesAt(0) });
    return onsetMs + below(600) * S;
  },
  deploys({ event, members, onsetMs, below, chance }) {
    const [everyMs, isRenamed, rounds] = [(20 + below(40)) * S, chance(0.5), 1 + below(3)];
    let [atMs, names] = [onsetMs, members];
    for (const round of seeds(rounds)) {
      names = names.map((name) => {
        const next = isRenamed ? `${name}v${round}` : name;
        event(atMs, { leave: name });
        event(atMs + everyMs / 3, { join: next });
        atMs += everyMs;
        return next;
      });
      atMs += round < rounds ? (200 + below(300)) * S : 0;
    }
    return atMs - below(everyMs * members.length) + below(2) * below(200) * S;
  },
  visit({ event, onsetMs, below }) {
    const stayMs = (20 + below(300)) * S;
    event(onsetMs, { join: 'canary' });
    event(onsetMs + stayMs, { leave: 'canary' });
    return onsetMs + below(stayMs + 120 * S);
  },
  bursts({ event, ratesAt, load, onsetMs, below, pick }) {
    // Each takes the group up to two minutes of work, and is worked off before the next.
    const [burstMs, workMs, rounds] = [pick([1, 10, 60]) * S, pick([10, 40, 120]) * S, 1 + below(4)];
    const everyMs = burstMs + 3 * workMs + 60 * S;
    for (let round = 0; round < rounds; round++) {
      event(onsetMs + round * everyMs, { produce: ratesAt(1 + workMs / burstMs / load) });
      event(onsetMs + round * everyMs + burstMs, { produce: ratesAt(1) });
    }
    return onsetMs + (rounds - 1) * everyMs + below(everyMs);
  },
  job({ event, members, load, onsetMs, below, pick }) {
    const everyMs = pick([60, 120, 300, 600]) * S;
    const runMs = 15 * S + 1.3 * load * everyMs;
    const runs = 2 + below(3);
    for (let run = 0; run <= runs; run++) {
      for (const name of members) event(run * everyMs + runMs, { leave: name });
      for (const name of members) event((run + 1) * everyMs, { join: name });
    }
    return runs * everyMs - below(everyMs) + (onsetMs % S);
  },
  restartAfterOutage({ event, members, onsetMs, below }) {
    const downMs = (30 + below(600)) * S;
    for (const name of members) event(onsetMs, { leave: name });
    for (const name of members) event(onsetMs + downMs, { join: name });
    return onsetMs + downMs + (10 + below(300)) * S;
  },
};

/** Each is named by its finding. doctor looks once the incident has shown itself, such as after a loop's second round. */
const INCIDENTS = {
  'slow-batch-loop'(group) {
    const { scenario, event, members, pollMs, sessionMs, batch, onsetMs, below } = group;
    const limitMs = scenario.client === 'kafkajs' ? sessionMs : pollMs;
    const workMs = limitMs * (1.2 + below(8) / 10);
    const processing = ms(scenario.client === 'java' ? workMs / batch : workMs);
    for (const name of members) event(onsetMs, { leave: name });
    // Enough comes in meanwhile to fill every batch.
    event(onsetMs + 60 * S, { produce: { t: new Array(group.partitions).fill(100) } });
    event(onsetMs + 90 * S, { produce: group.ratesAt(1) });
    for (const name of members) event(onsetMs + 120 * S, { join: { id: `${name}-new`, processing } });
    return onsetMs + 120 * S + (3 + below(20) / 10) * (workMs + 10 * S);
  },
  stalled({ options, partitions, scenario, commitMs, onsetMs, below, chance }) {
    const [stuck, isAll] = [below(partitions), scenario.members.length === 1 && chance(0.5)];
    options.drops = (partition, atMs) => atMs > onsetMs && (isAll || partition === stuck);
    return onsetMs + 4 * commitMs + (90 + below(900)) * S;
  },
  'crash-loop'({ event, members, sessionMs, onsetMs, below }) {
    const [downMs, upMs, rounds] = [(2 + below(90)) * S, sessionMs + (15 + below(90)) * S, 3 + below(3)];
    for (let round = 0; round <= rounds; round++) {
      event(onsetMs + round * (downMs + upMs), { crash: members[0] });
      event(onsetMs + round * (downMs + upMs) + downMs, { join: members[0] });
    }
    return onsetMs + rounds * (downMs + upMs) - below(upMs);
  },
  'scaling-churn'({ event, onsetMs, below }) {
    const [inMs, outMs, rounds, added] = [(30 + below(200)) * S, (30 + below(200)) * S, 3 + below(3), 1 + below(2)];
    for (let round = 0; round <= rounds; round++) {
      for (const at of seeds(added)) event(onsetMs + round * (inMs + outMs), { join: `new-${round}-${at}` });
      for (const at of seeds(added)) event(onsetMs + round * (inMs + outMs) + inMs, { leave: `new-${round}-${at}` });
    }
    return onsetMs + rounds * (inMs + outMs) - below(outMs);
  },
  'never-rejoined'({ event, members, sessionMs, onsetMs, below }) {
    event(onsetMs, { crash: members[0] });
    return onsetMs + sessionMs + (140 + below(900)) * S;
  },
  'no-members'({ event, members, onsetMs, below }) {
    for (const name of members) event(onsetMs, { leave: name });
    // A group that has run for under five minutes can be a job, and has that long.
    return onsetMs + (310 + below(900)) * S;
  },
  'falling-behind'({ event, ratesAt, load, commitMs, onsetMs, below }) {
    event(onsetMs, { produce: ratesAt((1.2 + below(15) / 10) / load) });
    return onsetMs + 4 * commitMs + (240 + below(600)) * S;
  },
  'hot-partition'({ scenario, event, ratesAt, recordMs, partitions, commitMs, onsetMs, below }) {
    const size = Math.max(2, partitions);
    Object.assign(scenario, { topics: { t: size }, produce: { t: new Array(size).fill(ratesAt(1).t[0] / 2) } });
    if (scenario.members.length === 1) scenario.members = ['pod-1', 'pod-2'];
    event(onsetMs, { produce: { t: scenario.produce.t.with(below(size), ((1.3 + below(15) / 10) * S) / recordMs) } });
    return onsetMs + 4 * commitMs + (240 + below(600)) * S;
  },
  'records-lost'({ event, options, members, onsetMs, below }) {
    for (const name of members) event(onsetMs, { leave: name });
    const retentionMs = (30 + below(200)) * S;
    options.alter = (sample, atMs, { endAt }) => ({ ...sample, start: endAt(sample.partition, atMs - retentionMs) });
    return onsetMs + retentionMs + (60 + below(300)) * S;
  },
  'open-transaction'({ options, commitMs, onsetMs, below }) {
    options.drops = (partition, atMs) => atMs > onsetMs && partition === 0;
    options.alter = (sample) => (sample.partition === 0 ? { ...sample, lastStable: sample.commit } : sample);
    return onsetMs + 2 * commitMs + (30 + below(600)) * S;
  },
};

function stateOf(kinds, seed) {
  const kind = Object.keys(kinds)[seed % Object.keys(kinds).length];
  const group = soundGroup(seed);
  const atMs = Math.round(kinds[kind](group));
  const { scenario, options } = group;
  const events = scenario.events
    .filter(({ at }) => Number.parseInt(at, 10) < atMs + 31 * S)
    .sort((left, right) => Number.parseInt(left.at, 10) - Number.parseInt(right.at, 10));
  return { kind, atMs, options, scenario: { ...scenario, events, seed, duration: ms(atMs + 32 * S) } };
}

export const healthyState = (seed) => stateOf(HEALTHY, seed);
export const incidentState = (seed) => stateOf(INCIDENTS, seed);
