import { assert } from '../text/error.ts';

const NOTHING: ReadonlySet<never> = new Set();

const without = <Item>(all: ReadonlySet<Item>, some: ReadonlySet<Item>): Item[] =>
  [...all].filter((each) => !some.has(each));

/** What the group assigned to a member, and what its application holds. The second follows the first partition by partition. */
export class Holdings<Partition> {
  /** Undefined while the group has assigned it nothing, not even an empty list. */
  assigned: ReadonlySet<Partition> | undefined;
  /** Held, and no longer assigned. */
  revoked: readonly Partition[] = [];
  readonly #held = new Set<Partition>();
  /** Assigned, and not yet held. */
  #gained: Partition[] = [];
  #reported: ReadonlySet<Partition> = NOTHING;

  get held(): ReadonlySet<Partition> {
    return this.#held;
  }

  /** For a JoinGroup request. It includes what is revoked but still held, so that no leader gives that to another member. */
  get owned(): Partition[] {
    return this.assigned ? [...this.assigned, ...this.revoked] : [];
  }

  assign(partitions: Iterable<Partition>): { gained: Partition[]; lost: Partition[]; held: Partition[] } {
    const [before, now] = [this.#reported, new Set(partitions)];
    this.assigned = this.#reported = now;
    this.#compare();
    return { gained: without(now, before), lost: without(before, now), held: [...now] };
  }

  /** For an eager rebalance, or because the member is out. */
  giveUp(): void {
    this.assigned = undefined;
    this.#compare();
  }

  take(): Partition[] {
    const gained = this.#gained;
    this.#gained = [];
    for (const partition of gained) this.#held.add(partition);
    return gained;
  }

  release(partitions: Iterable<Partition>): void {
    for (const partition of partitions) assert(this.#held.delete(partition), 'only a held partition is released');
    this.#compare();
  }

  #compare(): void {
    const { assigned = NOTHING } = this;
    this.revoked = without(this.#held, assigned);
    this.#gained = without(assigned, this.#held);
  }
}
