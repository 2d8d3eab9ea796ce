import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, MemberEvent, Start } from '../../harness/member.ts';
import { RealGroup } from '../../harness/real-group.ts';
import { until } from '../../harness/until.ts';
import { seededRandom } from '../../src/algorithms/seeded-random.ts';

export interface Contender {
  title: string;
  client: Client;
  start: Partial<Start>;
}

export interface Joins {
  /** For each join, the longest that any record waited between its write and its handler. */
  waitsMs: number[];
  /** How long each newcomer's `run()` took. Empty for a client without one. */
  runsMs: number[];
  duplicates: number;
  records: number;
}

const PARTITIONS = 12;
const MEMBERS = ['m1', 'm2', 'm3'];
const HEARTBEAT_MS = 3000;
const LONGEST_HEARTBEAT_MS = 5000;
/** Longer than any contender's heartbeat interval, so that a rebalance that was under way has shown. */
const QUIET_MS = 6000;

/**
 * A fourth member joins and leaves, again and again. Each partition gets ten records a second or, with `isQuiet`, only one at
 * the moment when its owner gives it up. A rebalance puts members' heartbeats in step, and in a running group they drift apart slowly. So
 * unless `isInStep`, each member is frozen for a random time before each join.
 */
export async function playJoins(
  bootstrap: string,
  { client, start }: Contender,
  { joins, isQuiet, isInStep }: { joins: number; isQuiet?: boolean; isInStep?: boolean },
): Promise<Joins> {
  const group = await new RealGroup(bootstrap).create({ t: PARTITIONS });
  const events = (kind: MemberEvent['event']): MemberEvent[] =>
    [...group.members.values()].flatMap((member) => member.events.filter(({ event }) => event === kind));
  const lastChangeMs = (): number => Math.max(...[...events('assigned'), ...events('revoked')].map(({ at }) => at));
  const settled = async (): Promise<void> => {
    const isEven = (): boolean =>
      Object.values(group.held()).every(({ t }, _, all) => t?.length === PARTITIONS / all.length);
    await until(
      () => (isEven() && Date.now() - lastChangeMs() > QUIET_MS) || sleep(200, false),
      () => `${client} to settle: ${JSON.stringify(group.held())}`,
    );
  };
  try {
    for (const name of [...MEMBERS, 'newcomer']) await group.load(name, client);
    for (const name of MEMBERS) group.start(name, start);
    if (!isQuiet) group.startFlow();
    const waitsMs: number[] = [];
    const random = seededRandom(1);
    const drift = async (name: string): Promise<void> => {
      group.member(name).freeze();
      await sleep(LONGEST_HEARTBEAT_MS + HEARTBEAT_MS * random());
      group.member(name).thaw();
    };
    for (let join = 0; join < joins; join++) {
      await settled();
      if (!isInStep) await Promise.all(MEMBERS.map(drift));
      await sleep(1000 + ((join + 0.5) * HEARTBEAT_MS) / joins);
      const startedMs = Date.now();
      const stopWriting = isQuiet ? writeToRevoked(group) : undefined;
      group.start('newcomer', start);
      await settled();
      stopWriting?.();
      const since = events('record').filter(({ value }) => Number(value) >= startedMs);
      waitsMs.push(Math.max(...since.map(({ at, value }) => at - Number(value))));
      await group.member('newcomer').close();
    }
    await settled();
    await group.stopFlow();
    await sleep(1000);
    for (const name of MEMBERS) await group.member(name).close();
    const records = group.records();
    const runsMs = group.member('newcomer').events.flatMap(({ tookMs }) => tookMs ?? []);
    return { waitsMs, runsMs, records: new Set(records).size, duplicates: records.length - new Set(records).size };
  } finally {
    await group.dispose();
  }
}

function writeToRevoked(group: RealGroup): () => void {
  const owners = new Map(
    Object.entries(group.held()).flatMap(([name, { t }]) => t.map((each) => [each, name] as const)),
  );
  const timer = setInterval(() => {
    const held = group.held();
    const revoked = [...owners].flatMap(([partition, name]) => (held[name].t?.includes(partition) ? [] : partition));
    for (const partition of revoked) owners.delete(partition);
    void group.write((_, partition) => Number(revoked.includes(partition)));
  }, 2);
  return () => clearInterval(timer);
}
