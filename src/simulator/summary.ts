import type { Rebalance } from '../group/rebalance.ts';
import type { PartitionName, RecordCounts, SimulationEvent } from './events.ts';
import { LATENCY_MS } from './network.ts';

export interface SimulatedRebalance extends Rebalance {
  startMs: number;
  /** The end of the run, for one that has not finished by then. */
  endMs: number;
  durationMs: number;
  /** Partitions that it gave to a member other than their last owner. */
  reassigned: number;
}

export interface Totals extends RecordCounts {
  commitFailures: number;
  /** From the end of the first rebalance, the sum over partitions of the time without a running owner. */
  pausedPartitionMs: number;
  peakLag: number;
}

export interface Lag {
  atMs: number[];
  total: number[];
  perMember: Record<string, number[]>;
}

const FREQUENT = new Set<SimulationEvent['type']>([
  'handled-again',
  'committed',
  'positioned',
  'finished-stored',
  'handled',
  'offsets-stored',
  'ends',
]);

/** Folds a run's events into its figures. */
export class Summary {
  readonly rebalances: SimulatedRebalance[] = [];
  /** What a timeline tells. The rest is too frequent to keep. */
  readonly notable: SimulationEvent[] = [];
  readonly #readTopics: ReadonlySet<string>;
  readonly #durationMs: number;
  readonly #running = new Map<string, readonly PartitionName[]>();
  readonly #readers = new Map<PartitionName, number>();
  readonly #lag = { atMs: [] as number[], total: [] as number[], perMember: new Map<string, number[]>() };
  #records: RecordCounts = { produced: 0, processed: 0, duplicates: 0, lost: 0, waiting: 0 };
  #commitFailures = 0;
  #unread = 0;
  #pausedMs = 0;
  #countedToMs = Infinity;

  /** Partitions of topics that nobody ever reads do not count as paused. */
  constructor(readTopics: ReadonlySet<string>, durationMs: number) {
    this.#readTopics = readTopics;
    this.#durationMs = durationMs;
  }

  get totals(): Totals {
    const { processed, duplicates, lost, ...rest } = this.#records;
    const pausedPartitionMs = Math.round(this.#pausedMs);
    const peakLag = Math.max(...this.#lag.total);
    return { processed, duplicates, lost, commitFailures: this.#commitFailures, pausedPartitionMs, peakLag, ...rest };
  }

  get lag(): Lag {
    return { ...this.#lag, perMember: Object.fromEntries(this.#lag.perMember) };
  }

  add(event: SimulationEvent): void {
    if (event.atMs > this.#countedToMs) {
      this.#pausedMs += this.#unread * (event.atMs - this.#countedToMs);
      this.#countedToMs = event.atMs;
    }
    if (event.type === 'state') this.#setRunning(event.member, event.state === 'working' ? event.holds : []);
    else if (event.type === 'partitions-created') {
      this.#unread += event.partitions.filter(({ topic }) => this.#readTopics.has(topic)).length;
    } else if (event.type === 'lag') this.#addLag(event);
    else if (event.type === 'finished') this.#records = event.records;
    else if (!FREQUENT.has(event.type)) this.#addNotable(event);
  }

  #addNotable(event: SimulationEvent): void {
    this.notable.push(event);
    const atMs = Math.round(event.atMs);
    if (event.type === 'commit-failed') this.#commitFailures++;
    if (event.type === 'rebalance-started') {
      this.rebalances.push({
        startMs: atMs,
        endMs: this.#durationMs,
        durationMs: this.#durationMs - atMs,
        cause: event.cause,
        member: event.member,
        reassigned: 0,
      });
    }
    if (event.type === 'rebalance-ended') {
      const last = this.rebalances[this.rebalances.length - 1];
      Object.assign(last, { endMs: atMs, durationMs: atMs - last.startMs, reassigned: event.reassigned });
      // The first assignment is still on its way to the members.
      this.#countedToMs = Math.min(this.#countedToMs, event.atMs + LATENCY_MS);
    }
  }

  #setRunning(member: string, partitions: readonly PartitionName[]): void {
    const shift = (list: readonly PartitionName[], change: number): void => {
      for (const partition of list) {
        const before = this.#readers.get(partition) ?? 0;
        this.#readers.set(partition, before + change);
        if (before === 0 || before + change === 0) this.#unread -= change;
      }
    };
    shift(this.#running.get(member) ?? [], -1);
    shift(partitions, 1);
    this.#running.set(member, partitions);
  }

  #addLag({ atMs, total, perMember: entries }: SimulationEvent & { type: 'lag' }): void {
    const perMember = new Map(entries);
    const lag = this.#lag;
    for (const member of perMember.keys())
      if (!lag.perMember.has(member))
        lag.perMember.set(
          member,
          lag.atMs.map(() => 0),
        );
    for (const [member, series] of lag.perMember) series.push(perMember.get(member) ?? 0);
    lag.atMs.push(Math.round(atMs));
    lag.total.push(total);
  }
}
