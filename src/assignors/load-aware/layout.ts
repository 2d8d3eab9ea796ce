import { lastAtMost } from '../../algorithms/buckets.ts';
import { NOBODY } from '../../group/topics.ts';
import type { Job } from './job.ts';

/** Sums in another order differ by this much. */
export const ROUNDING = 1 + 1e-9;

/** Looks at an item or a member that one layout's search may take. */
const budgetFor = ({ work, capacities }: Job): number => 300_000 + 30 * (work.length + capacities.length);

/** The owners of a job's items, in the making. */
export class Layout {
  readonly job: Job;
  /** Who has each item now. To give it to another is a move. */
  readonly held: Int32Array;
  readonly owners: Int32Array;
  readonly loads: Float64Array;
  readonly counts: Int32Array;
  /** What is left for the search. */
  budget: number;
  #lists: number[][] | undefined;

  constructor(job: Job, held: Int32Array, owners = held) {
    const { work, capacities } = job;
    const [loads, counts] = [new Float64Array(capacities.length), new Int32Array(capacities.length)];
    for (let item = 0; item < owners.length; item++) {
      if (owners[item] === NOBODY) continue;
      loads[owners[item]] += work[item];
      counts[owners[item]]++;
    }
    this.job = job;
    this.held = held;
    this.owners = owners.slice();
    this.loads = loads;
    this.counts = counts;
    this.budget = budgetFor(job);
  }

  strainOf(member: number): number {
    return this.loads[member] / this.job.capacities[member];
  }

  get peak(): number {
    let peak = 0;
    for (let member = 0; member < this.loads.length; member++) peak = Math.max(peak, this.strainOf(member));
    return peak;
  }

  /** The work that a member can take before its strain passes `bound`. Negative past it. */
  roomOf(member: number, bound: number): number {
    return bound * ROUNDING * this.job.capacities[member] - this.loads[member];
  }

  /** The members whose strain is past `bound`, the busiest first. */
  membersOver(bound: number): number[] {
    const over: number[] = [];
    for (let member = 0; member < this.loads.length; member++) if (this.roomOf(member, bound) < 0) over.push(member);
    return over.sort((left, right) => this.strainOf(right) - this.strainOf(left));
  }

  /** It has no owner to lose, or has lost it already. */
  isLoose(item: number): boolean {
    return this.owners[item] !== this.held[item];
  }

  /** The heaviest first. The list follows later moves. */
  itemsOf(member: number): readonly number[] {
    if (!this.#lists) {
      const { owners } = this;
      const lists = Array.from(this.loads, (): number[] => []);
      for (let item = 0; item < owners.length; item++) if (owners[item] !== NOBODY) lists[owners[item]].push(item);
      this.#lists = lists;
    }
    return this.#lists[member];
  }

  give(item: number, member: number): void {
    const from = this.owners[item];
    const lists = this.#lists;
    if (from !== NOBODY) {
      this.loads[from] = --this.counts[from] > 0 ? this.loads[from] - this.job.work[item] : 0;
      lists?.[from].splice(lastAtMost(lists[from], item), 1);
    }
    this.owners[item] = member;
    this.loads[member] += this.job.work[item];
    this.counts[member]++;
    lists?.[member].splice(lastAtMost(lists[member], item) + 1, 0, item);
  }
}

export type MayMove = (item: number) => boolean;
