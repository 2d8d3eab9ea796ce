import type { Cause } from '../group/rebalance.ts';
import { MAX_REBALANCES } from '../scenario/limits.ts';
import { checkLimit } from '../text/error.ts';
import type { Emit } from './events.ts';
import type { Partition } from './partition.ts';

/** Marks where a coordinator's rebalances start and end. A trigger during a rebalance is part of it. */
export class RebalanceLog {
  open = false;
  readonly #emit: Emit;

  #reassigned = 0;
  #started = 0;

  constructor(emit: Emit) {
    this.#emit = emit;
  }

  start(cause: Cause, member: string | null): void {
    if (this.open) return;
    checkLimit(++this.#started, MAX_REBALANCES, 'rebalances in one run', ['duration']);
    this.open = true;
    this.#reassigned = 0;
    this.#emit({ type: 'rebalance-started', cause, member });
  }

  give(partition: Partition, member: string): void {
    if (partition.lastOwner !== undefined && partition.lastOwner !== member) this.#reassigned++;

    partition.lastOwner = member;
  }

  end(strategy: string | undefined, members: number): void {
    if (!this.open) return;
    this.open = false;
    this.#emit({ type: 'rebalance-ended', reassigned: this.#reassigned, strategy, members });
  }
}
