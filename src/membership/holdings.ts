const NOTHING: ReadonlySet<never> = new Set();

const without = <Item>(all: ReadonlySet<Item>, some: ReadonlySet<Item>): Item[] =>
  [...all].filter((each) => !some.has(each));

/** What the group gave a member, and what its application reads. The second follows the first only across a stop. */
export class Holdings<Partition> {
  /** Undefined while the group has given it nothing, not even an empty list. */
  granted: ReadonlySet<Partition> | undefined;
  /** Undefined while the application is stopped. */
  reading: ReadonlySet<Partition> | undefined;
  /** It reads something else than it was given. */
  areApart = false;
  /** It reads something that is no longer its own, and that nobody else can have until it stops. */
  overstays = false;
  #reported: ReadonlySet<Partition> = NOTHING;

  get owned(): Partition[] {
    return this.granted ? [...new Set([...this.granted, ...(this.reading ?? NOTHING)])] : [];
  }

  grant(partitions: Iterable<Partition>): { gained: Partition[]; lost: Partition[]; held: Partition[] } {
    const [before, now] = [this.#reported, new Set(partitions)];
    this.granted = this.#reported = now;
    this.#compare();
    return { gained: without(now, before), lost: without(before, now), held: [...now] };
  }

  /** For an eager rebalance, or because the member is out. */
  giveUp(): void {
    this.granted = undefined;
    this.#compare();
  }

  stop(): void {
    this.reading = undefined;
    this.#compare();
  }

  start(): void {
    this.reading = this.granted;
    this.#compare();
  }

  #compare(): void {
    const { granted, reading } = this;
    this.overstays = reading !== undefined && (!granted || without(reading, granted).length > 0);
    this.areApart = reading !== undefined && (this.overstays || reading.size !== granted?.size);
  }
}
