import type { Assignor } from '../assignors/assignor.ts';
import type { Cause } from '../group/rebalance.ts';
import { BROKER } from '../profiles/broker.ts';
import { pollIntervalOf, type Settings, timeoutsOf } from '../profiles/settings.ts';
import type { MemberPlan } from '../scenario/plan.ts';
import { Deadline } from './clock.ts';
import { assignPartitions } from './leader.ts';
import type { Partition } from './partition.ts';
import { RebalanceLog } from './rebalance-log.ts';
import type { Witness, World } from './world.ts';

/** The default of group.consumer.assignment.interval.ms. */
const ASSIGNMENT_INTERVAL_MS = 1000;

/** A ConsumerGroupHeartbeat request. */
export interface Heartbeat {
  witness: Witness;
  joining: boolean;
  plan: MemberPlan;
  /** The assignment that the member has acted on: the very list that it was sent. */
  acknowledged: readonly Partition[] | undefined;
}

interface Seat {
  witness: Witness;
  plan: MemberPlan;
  target: Partition[];
  /** What it was last sent. */
  assigned: Partition[];
  /** Taken out of `assigned`, and not yet let go. */
  revoking: Partition[];
  session: Deadline;
  revocation: Deadline;
}

/** Members that name no assignor have no vote. */
function mostNamed(seats: Seat[]): Assignor {
  const votes = (assignor: Assignor): number => seats.filter(({ plan }) => plan.assignors.includes(assignor)).length;
  return BROKER.assignors.reduce((best, each) => (votes(each) > votes(best) ? each : best));
}

/** The broker's side of the new protocol (KIP-848): it assigns, and members move towards their targets one by one. */
export class ConsumerCoordinator {
  readonly #world: World;
  readonly #log: RebalanceLog;
  readonly #sessionMs: number;
  readonly #seats = new Map<Witness, Seat>();
  readonly #staticSeats = new Map<string, Seat>();
  readonly #taken = new Set<Partition>();
  /** Members that have yet to reach and acknowledge their targets. */
  readonly #behind = new Set<Seat>();
  #sizes: ReadonlyMap<string, number>;
  #assignor = BROKER.assignors[0];
  #targetIsStale = false;
  #computedAtMs = -Infinity;

  constructor(world: World, settings: Settings) {
    this.#world = world;
    this.#log = new RebalanceLog(world.emit);
    this.#sessionMs = timeoutsOf(settings).sessionMs;
    this.#sizes = world.topics.sizesAt(0);
  }

  assignments(): [member: string, partitions: Partition[]][] {
    return [...this.#seats.values()].map(({ witness, assigned }) => [witness.name, assigned]);
  }

  /** Returns the member's assignment, or undefined when it has been fenced. */
  heartbeat({ witness, joining, plan, acknowledged }: Heartbeat): readonly Partition[] | undefined {
    const seat = this.#seats.get(witness) ?? (joining ? this.#admit(witness, plan) : undefined);
    if (!seat) return undefined;
    seat.session.setIn(this.#sessionMs);
    if (plan.topics !== seat.plan.topics && String(plan.topics) !== String(seat.plan.topics))
      this.#bumpEpoch('subscription-changed', seat);
    seat.plan = plan;
    this.#checkMetadata();
    if (this.#behind.has(seat)) this.#reconcile(seat, acknowledged === seat.assigned);
    // The broker assigns in the background, so a new target shows only in a later answer.
    this.#computeTargetIfDue();
    return seat.assigned;
  }

  /** An empty group takes a commit that names no member, as from a consumer that assigns by hand. */
  get acceptsAnyCommit(): boolean {
    return this.#seats.size === 0;
  }

  acceptsCommit(witness: Witness): boolean {
    return this.#seats.has(witness);
  }

  /** A static member keeps its partitions for its return, until its session ends. */
  leave(witness: Witness, cause: Cause): void {
    const seat = this.#seats.get(witness);
    if (seat && !seat.plan.instanceId) this.#remove(seat, cause);
  }

  #admit(witness: Witness, plan: MemberPlan): Seat {
    const returning = this.#staticSeats.get(plan.instanceId ?? '');
    if (returning) {
      this.#seats.delete(returning.witness);
      this.#seats.set(witness, Object.assign(returning, { witness }));
      this.#world.emit({ type: 'took-over', member: witness.name });
      return returning;
    }
    const fence = (timeout: 'session' | 'rebalance', afterMs: number): Deadline =>
      new Deadline(this.#world.clock, () => {
        this.#world.emit({ type: 'expired', member: seat.witness.name, timeout, afterMs });
        this.#remove(seat, seat.witness.overran || timeout === 'rebalance' ? 'poll-timeout' : 'session-timeout');
        seat.witness.dropped();
      });
    const session = fence('session', this.#sessionMs);
    const revocation = fence('rebalance', pollIntervalOf(plan.settings));
    const seat: Seat = { witness, plan, target: [], assigned: [], revoking: [], session, revocation };
    this.#seats.set(witness, seat);
    if (plan.instanceId) this.#staticSeats.set(plan.instanceId, seat);
    this.#bumpEpoch('member-joined', seat);
    return seat;
  }

  #remove(seat: Seat, cause: Cause): void {
    seat.session.cancel();
    seat.revocation.cancel();
    this.#seats.delete(seat.witness);
    this.#staticSeats.delete(seat.plan.instanceId ?? '');
    this.#behind.delete(seat);
    for (const partition of [...seat.assigned, ...seat.revoking]) this.#taken.delete(partition);
    this.#bumpEpoch(cause, seat);
    this.#computeTargetIfDue();
  }

  #checkMetadata(): void {
    const before = this.#sizes;
    this.#sizes = this.#world.topics.sizesAt(this.#world.clock.nowMs);
    if (before === this.#sizes) return;
    const grew = (topic: string): boolean => before.get(topic) !== this.#sizes.get(topic);
    if ([...this.#seats.values()].some(({ plan }) => plan.topics.some(grew))) this.#bumpEpoch('partitions-changed');
  }

  #bumpEpoch(cause: Cause, seat?: Seat): void {
    this.#log.start(cause, seat?.witness.name ?? null);
    this.#targetIsStale = true;
  }

  #computeTargetIfDue(): void {
    const { nowMs } = this.#world.clock;
    if (!this.#targetIsStale || (nowMs < this.#computedAtMs + ASSIGNMENT_INTERVAL_MS && this.#seats.size > 0)) return;
    this.#targetIsStale = false;
    this.#computedAtMs = nowMs;
    const seats = [...this.#seats.values()];
    if (seats.length === 0) {
      this.#log.end(undefined, 0);
      return;
    }
    const subscriptions = seats.map(({ plan: { id, instanceId, rack, topics }, target }) => {
      return { name: id, instanceId, rack, topics, claims: target, holding: false, generation: 0 };
    });
    this.#assignor = mostNamed(seats);
    const targets = assignPartitions(this.#world, this.#assignor, this.#sizes, subscriptions);
    seats.forEach((seat, position) => {
      seat.target = targets[position];
      this.#behind.add(seat);
    });
  }

  /** First the member lets go of what it must. Then it gets what the others have let go of. */
  #reconcile(seat: Seat, upToDate: boolean): void {
    if (seat.revoking.length > 0 && !upToDate) return;
    for (const partition of seat.revoking) this.#taken.delete(partition);
    seat.revocation.cancel();
    const target = new Set(seat.target);
    seat.revoking = seat.assigned.filter((partition) => !target.has(partition));
    if (seat.revoking.length > 0) {
      seat.assigned = seat.assigned.filter((partition) => target.has(partition));
      seat.revocation.setIn(pollIntervalOf(seat.plan.settings));
      return;
    }
    const free = seat.target.filter((partition) => !this.#taken.has(partition));
    for (const partition of free) {
      this.#taken.add(partition);
      this.#log.give(partition, seat.witness.name);
    }
    if (free.length > 0) seat.assigned = [...seat.assigned, ...free];
    if (seat.assigned.length === seat.target.length) this.#behind.delete(seat);
    if (this.#behind.size === 0 && !this.#targetIsStale) this.#log.end(this.#assignor.name, this.#seats.size);
  }
}
