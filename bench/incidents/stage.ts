import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, MemberEvent } from '../../harness/member.ts';
import { RealGroup } from '../../harness/real-group.ts';
import { until } from '../../harness/until.ts';

export interface Contender {
  title: string;
  client: Client;
  strategy: string;
  canBeStatic: boolean;
}

export interface Cost {
  rebalances: number;
  /** Times that a partition's records passed to a member of another name. */
  moves: number;
  duplicates: number;
  /** Between two records of a partition that stayed with an untroubled member. Null if none stayed. */
  waitMs: number | null;
}

const PARTITIONS = 12;
export const MEMBERS = ['m1', 'm2', 'm3'];
/** KafkaJS's defaults, but for the session. */
const CONFIG = {
  'session.timeout.ms': 10_000,
  'heartbeat.interval.ms': 3000,
  'max.poll.interval.ms': 60_000,
  'fetch.max.wait.ms': 5000,
};
/** Longer than a heartbeat interval, so that a rebalance that was under way has shown. */
const QUIET_MS = 4500;

/** Three members on twelve partitions, each of which gets ten records a second. */
export class Stage {
  readonly group: RealGroup;
  readonly #contender: Contender;
  readonly #isStatic: boolean;
  readonly #rebalancesSince: (group: string, sinceMs: number) => Promise<number>;

  constructor(
    bootstrap: string,
    contender: Contender,
    isStatic: boolean,
    rebalancesSince: (group: string, sinceMs: number) => Promise<number>,
  ) {
    this.group = new RealGroup(bootstrap);
    this.#contender = contender;
    this.#isStatic = isStatic && contender.canBeStatic;
    this.#rebalancesSince = rebalancesSince;
  }

  async play(incident: (stage: Stage) => Promise<void>, troubled: string[]): Promise<Cost> {
    const { group } = this;
    try {
      await group.create({ t: PARTITIONS });
      for (const name of [...MEMBERS, 'newcomer']) await group.load(name, this.#contender.client);
      for (const name of MEMBERS) this.start(name);
      group.startFlow();
      await this.settled();
      const startedMs = Date.now();
      await incident(this);
      await this.settled();
      const [endedMs, rebalances] = [Date.now(), await this.#rebalancesSince(group.id, startedMs)];
      await group.drained();
      return { rebalances, ...this.#costBetween(startedMs, endedMs, troubled) };
    } finally {
      await group.dispose();
    }
  }

  start(name: string): void {
    const config = { ...CONFIG, ...(this.#isStatic && { 'group.instance.id': name }) };
    this.group.start(name, { strategies: [this.#contender.strategy], config });
  }

  async settled(): Promise<void> {
    const isSettled = async (): Promise<boolean> => {
      const standings = [...this.group.members.values()]
        .filter(({ running }) => running)
        .map(({ standing }) => standing);
      const loads = standings.map((standing) => Object.values(standing?.held ?? {}).flat().length);
      const isEven = loads.every((load) => load === PARTITIONS / loads.length);
      return (isEven && standings.every((each) => Date.now() - Number(each?.at) > QUIET_MS)) || sleep(100, false);
    };
    await until(isSettled, () => `${this.#contender.title} to settle: ${JSON.stringify(this.group.held())}`, 120_000);
  }

  #costBetween(startedMs: number, endedMs: number, troubled: string[]): Omit<Cost, 'rebalances'> {
    const records = [...this.group.members]
      .flatMap(([member, { events }]) =>
        events.filter(({ event }) => event === 'record').map((each) => ({ ...each, member })),
      )
      .filter(({ at }) => at >= startedMs - 1000)
      .sort((left, right) => left.at - right.at);
    const cost = { moves: 0, duplicates: 0, waitMs: null as number | null };
    for (let partition = 0; partition < PARTITIONS; partition++) {
      const own: (MemberEvent & { member: string })[] = records.filter((each) => each.partition === partition);
      const steps = own.slice(1).map((each, at) => [own[at], each]);
      const moves = steps.filter(([before, after]) => before.member !== after.member).length;
      cost.moves += moves;
      cost.duplicates += own.length - new Set(own.map(({ offset }) => offset)).size;
      // KafkaJS's own assigner may leave no partition in place, so any gap between two untroubled members counts.
      const counted = steps.filter(
        (step) => step[1].at <= endedMs && step.every(({ member }) => !troubled.includes(member)),
      );
      const staying = moves === 0 || this.#contender.strategy === 'RoundRobinAssigner' ? counted : [];
      for (const [before, after] of staying) cost.waitMs = Math.max(cost.waitMs ?? 0, after.at - before.at);
    }
    return cost;
  }
}
