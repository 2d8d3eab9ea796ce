import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs from 'kafkajs';
import { examine, waitOf } from '../../src/diagnose/doctor/examine.ts';
import { DOCTOR_SAMPLE_MS } from '../../src/library/options.ts';
import { watchGroups } from '../../src/library/watch-groups.ts';
import { GroupSelection } from '../../src/sources/group-selection.ts';
import { LiveGroups } from '../../src/sources/live/live-groups.ts';
import { Broker } from '../broker.ts';
import { until } from '../until.ts';
import { MONITOR_INTERVAL_MS } from './monitored.ts';
import { type Recorded, type Recording, recorder, type Ways } from './recording.ts';
import { Stage, type Theatre } from './stage.ts';
import { type State, VERDICT_SECOND } from './state.ts';

process.env.KAFKAJS_NO_PARTITIONER_WARNING = '1';
const TICK_MS = 500;
const SINCE_MS = 3_600_000;
const ALL = new GroupSelection();

async function connected<Result>(bootstrap: string, work: (groups: LiveGroups) => Promise<Result>): Promise<Result> {
  const groups = new LiveGroups(bootstrap, {}, 20_000);
  return work(groups).finally(() => groups.close());
}

const recordDoctor = (bootstrap: string, readsHistory: boolean): Promise<Recorded> =>
  connected(bootstrap, async (groups) => {
    const { recorded, newTimeline } = recorder();
    await watchGroups(groups, ALL, {
      sinceMs: SINCE_MS,
      readsHistory,
      newTimeline,
      sampleMs: undefined,
      mostMs: DOCTOR_SAMPLE_MS,
      waitOf: (timeline) => waitOf(examine(timeline, {})),
    });
    return recorded;
  });

const recordMonitor = ({ bootstrap, signal }: Theatre, readsHistory: boolean): Promise<Recorded> =>
  connected(bootstrap, async (groups) => {
    const { recorded, newTimeline } = recorder();
    const survey = groups.newSurvey({ sinceMs: SINCE_MS, readsHistory, newTimeline });
    while (!signal.aborted) {
      const interval = sleep(MONITOR_INTERVAL_MS);
      await groups.followListed(survey, ALL);
      await groups.poll(survey);
      await interval;
    }
    return recorded;
  });

async function bothWays(record: (readsHistory: boolean) => Promise<Recorded>): Promise<Ways> {
  const [withHistory, withoutHistory] = await Promise.all([true, false].map(record));
  return { withHistory, withoutHistory };
}

async function setUp(state: State, theatre: Theatre): Promise<Stage> {
  const stage = new Stage(state.id, theatre);
  await stage.createTopic(state.rates.length, state.topicSettings);
  await Promise.all(Object.entries(state.members).map(([name, client]) => stage.load(name, client)));
  await state.prepare?.(stage);
  return stage;
}

async function perform(state: State, stage: Stage): Promise<void> {
  const start = (name: string, clientId = name): void =>
    stage.start(name, { ...state.start, config: { ...state.start?.config, 'client.id': clientId } });
  [stage.rates, stage.value] = [state.rates, state.value ?? stage.value];
  for (const name of Object.keys(state.members)) if (!state.later?.includes(name)) start(name);
  await state.play?.(stage, start);
}

/** Plays all the states at once on a broker of their own, and records what doctor and monitor read of them. */
export async function playStates(
  states: State[],
  onStart: (bootstrap: string) => void,
  version?: string,
): Promise<Recording> {
  // Only how often the broker looks for old segments is changed.
  const broker = await new Broker().start({ version, settings: { 'log.retention.check.interval.ms': 5000 } });
  const kafka = new kafkajs.Kafka({ brokers: [broker.bootstrap], logLevel: kafkajs.logLevel.NOTHING });
  const [admin, producer, ending] = [kafka.admin(), kafka.producer(), new AbortController()];
  const theatre: Theatre = {
    bootstrap: broker.bootstrap,
    kafka,
    admin,
    outbox: new Map(),
    startedMs: 0,
    signal: ending.signal,
  };
  setMaxListeners(0, ending.signal);
  const stages: Stage[] = [];
  const send = async (): Promise<void> => {
    const topicMessages = [...theatre.outbox].map(([topic, messages]) => ({ topic, messages }));
    theatre.outbox.clear();
    if (topicMessages.length > 0) await producer.sendBatch({ topicMessages });
  };
  const flow = async (): Promise<void> => {
    for (let lastMs = Date.now(); !ending.signal.aborted; ) {
      await sleep(TICK_MS);
      const nowMs = Date.now();
      for (const stage of stages) stage.tick(nowMs - lastMs);
      lastMs = nowMs;
      await send();
    }
  };
  try {
    await Promise.all([admin.connect(), producer.connect()]);
    await until(() => admin.describeGroups(['first']).catch(() => false), 'a coordinator');
    for (const state of states) stages.push(await setUp(state, theatre));
    await send();
    theatre.startedMs = Date.now();
    onStart(broker.bootstrap);
    const playing = Promise.all([flow(), ...states.map((state, at) => perform(state, stages[at]))]);
    const monitoring = bothWays((readsHistory) => recordMonitor(theatre, readsHistory));
    const judging = sleep(1000 * VERDICT_SECOND, undefined, { signal: ending.signal }).then(() =>
      bothWays((readsHistory) => recordDoctor(broker.bootstrap, readsHistory)),
    );
    const doctor = (await Promise.race([judging, playing, monitoring])) as Ways;
    ending.abort();
    return { startedMs: theatre.startedMs, doctor, monitor: await monitoring };
  } finally {
    ending.abort();
    for (const stage of stages) stage.dispose();
    await Promise.all([admin.disconnect(), producer.disconnect()]);
    await broker.stop();
  }
}
