import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs, { type Consumer } from 'kafkajs';
import { RealGroup } from '../../harness/real-group.ts';
import { until } from '../../harness/until.ts';
import { CONTENDERS } from './contenders.ts';
import { HALF_SECONDS, idealRate, MEMBERS, PARTITIONS, RECORD_MS, sharesFor } from './traffic.ts';

export interface Trial {
  contender: string;
  seed: number;
  /** Traffic, as a part of the ideal. */
  level: number;
}

export interface Outcome extends Trial {
  /** Each second. */
  lag: number[];
  keptUp: boolean;
  moves: number;
}

const NUDGE_AT_SECOND = 105;
const JUDGED_SECONDS = 60;
/** Half a second of one member's work. */
const SLACK_RECORDS = 25;
/** A late timer is made up for, so that a busy machine does not slow a member down. */
const CREDIT_MS = 300;

/** Four real consumers. It keeps up if no member's lag grows over the last minute of either half. */
export async function playTrial(bootstrap: string, trial: Trial): Promise<Outcome> {
  const { assigner, needsNudge } = CONTENDERS[trial.contender];
  const group = await new RealGroup(bootstrap).create({ t: PARTITIONS });
  const [due, written, handled, owners] = [0, 0, 0, -1].map((start) => new Array<number>(PARTITIONS).fill(start));
  const lags = (): number[] => written.map((end, partition) => end - handled[partition]);
  const held = new Array<number>(MEMBERS).fill(0);
  let moves = 0;
  const start = async (member: number): Promise<Consumer> => {
    const kafka = new kafkajs.Kafka({
      clientId: randomUUID(),
      brokers: [bootstrap],
      logLevel: kafkajs.logLevel.NOTHING,
      connectionTimeout: 20_000,
    });
    const consumer = kafka.consumer({ groupId: group.id, partitionAssigners: [assigner(lags)] });
    consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => {
      held[member] = Object.values(payload.memberAssignment).flat().length;
    });
    await consumer.subscribe({ topics: [group.topic('t')], fromBeginning: true });
    let freeAtMs = 0;
    await consumer.run({
      async eachMessage({ partition, message }) {
        freeAtMs = Math.max(freeAtMs, performance.now() - CREDIT_MS) + RECORD_MS;
        if (freeAtMs > performance.now()) await sleep(freeAtMs - performance.now());
        if (owners[partition] >= 0 && owners[partition] !== member) moves++;
        owners[partition] = member;
        handled[partition] = Math.max(handled[partition], Number(message.offset) + 1);
      },
    });
    return consumer;
  };
  const consumers = await Promise.all(held.map((_, member) => start(member)));
  await until(() => held.every((count) => count === PARTITIONS / MEMBERS), 'an even deal');
  const nudge = async (): Promise<void> => {
    await consumers[0].disconnect();
    consumers[0] = await start(0);
  };

  const history: number[][] = [];
  const nudges: Promise<void>[] = [];
  const startedMs = performance.now();
  let keptUp = true;
  for (const shares of sharesFor(trial.seed)) {
    for (let second = 0; second < HALF_SECONDS; second++) {
      if (needsNudge && second === NUDGE_AT_SECOND) nudges.push(nudge());
      await group.write((_, partition) => {
        due[partition] += shares[partition] * trial.level * idealRate(shares);
        const records = Math.floor(due[partition]) - written[partition];
        written[partition] += records;
        return records;
      });
      await sleep(startedMs + 1000 * (history.length + 1) - performance.now());
      history.push(lags());
    }
    keptUp &&= held.every((_, member) => {
      const own = history.map((all) => all.reduce((sum, lag, at) => sum + (owners[at] === member ? lag : 0), 0));
      const around = (secondsAgo: number): number => Math.min(...own.slice(-secondsAgo - 5).slice(0, 5));
      return around(0) <= around(JUDGED_SECONDS) + SLACK_RECORDS;
    });
  }
  await Promise.all(nudges);
  await Promise.all([...consumers.map((consumer) => consumer.disconnect()), group.dispose()]);
  return { ...trial, keptUp, moves, lag: history.map((all) => all.reduce((sum, lag) => sum + lag)) };
}
