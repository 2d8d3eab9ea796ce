import type { Cause } from '../group/rebalance.ts';
import type { Assignments, Credentials, GroupError, Joined, JoinRequest, Reply } from './classic-messages.ts';
import { Deadline } from './clock.ts';
import type { Subscription } from './leader.ts';
import type { Partition } from './partition.ts';
import { RebalanceLog } from './rebalance-log.ts';
import type { World } from './world.ts';

interface Seat {
  id: number;
  request: JoinRequest;
  session: Deadline;
  assignment: Partition[];
  onJoined?: Reply<Joined>;
  onSynced?: Reply<Partition[]>;
}

/** The broker's side of the classic protocol: JoinGroup, SyncGroup, Heartbeat, LeaveGroup and the check of a commit. */
export class ClassicCoordinator {
  readonly #world: World;
  readonly #log: RebalanceLog;
  readonly #initialDelayMs: number;
  readonly #joinPhase: Deadline;
  readonly #seats = new Map<number, Seat>();
  readonly #staticSeats = new Map<string, Seat>();
  #state: 'Empty' | 'PreparingRebalance' | 'CompletingRebalance' | 'Stable' = 'Empty';
  #generation = 0;
  #protocol = '';
  #leader: Seat | undefined;
  #lastId = 0;
  #joined = 0;
  /** Set during an empty group's first delay, which is extended while members keep coming. */
  #firstDelay: { leftMs: number; newcomers: boolean } | undefined;

  constructor(world: World, initialDelayMs: number) {
    this.#world = world;
    this.#log = new RebalanceLog(world.emit);
    this.#initialDelayMs = initialDelayMs;
    this.#joinPhase = new Deadline(world.clock, () => this.#onJoinPhaseOver());
  }

  assignments(): [member: string, partitions: Partition[]][] {
    return [...this.#seats.values()].map(({ request, assignment }) => [request.witness.name, assignment]);
  }

  get isStable(): boolean {
    return this.#state === 'Stable';
  }

  /** In the order of `assignments`. */
  subscriptions(): Subscription[] {
    return [...this.#seats.values()].map((seat) => this.#subscriptionOf(seat));
  }

  join(request: JoinRequest, reply: Reply<Joined>): void {
    const known = request.memberId === undefined ? undefined : this.#seats.get(request.memberId);
    if (request.memberId !== undefined && !known) {
      reply('UNKNOWN_MEMBER_ID');
      return;
    }
    const replaced = known || !request.instanceId ? undefined : this.#staticSeats.get(request.instanceId);
    const seat = known ?? this.#seat(request, replaced);
    seat.request = request;
    // A static member that comes back takes its old place, and the others never hear of it (KIP-345).
    if (replaced && this.#state === 'Stable' && this.#vote() === this.#protocol) {
      seat.session.setIn(request.sessionMs);
      this.#world.emit({ type: 'took-over', member: request.witness.name });
      reply({ ...this.#answerFor(seat), skipAssignment: true, tookOver: true });
      return;
    }
    if (!seat.onJoined) this.#joined++;
    seat.onJoined = reply;
    seat.session.cancel();
    if (this.#firstDelay && !known) this.#firstDelay.newcomers = true;
    this.#rebalance(known ? (request.reason ?? 'unknown') : 'member-joined', seat);
  }

  sync(from: Credentials, assignments: Assignments | undefined, reply: Reply<Partition[]>): void {
    const seat = this.#check(from);
    if (typeof seat === 'string') reply(seat);
    else if (this.#state === 'PreparingRebalance') reply('REBALANCE_IN_PROGRESS');
    else if (this.#state === 'Stable') {
      seat.session.setIn(seat.request.sessionMs);
      reply(seat.assignment);
    } else {
      seat.onSynced = reply;
      seat.session.cancel();
      if (assignments) this.#distribute(assignments);
    }
  }

  heartbeat(from: Credentials): GroupError | undefined {
    const seat = this.#check(from);
    if (typeof seat === 'string') return seat;
    if (!seat.onJoined && !seat.onSynced) seat.session.setIn(seat.request.sessionMs);
    return this.#state === 'PreparingRebalance' ? 'REBALANCE_IN_PROGRESS' : undefined;
  }

  /** A commit also counts as a sign of life. */
  checkCommit(from: Credentials): GroupError | undefined {
    const error = this.heartbeat(from);
    if (error === 'REBALANCE_IN_PROGRESS') return undefined;
    return error ?? (this.#state === 'CompletingRebalance' ? 'REBALANCE_IN_PROGRESS' : undefined);
  }

  /** A member that has not been told its id yet is found by its witness. */
  leave(witness: JoinRequest['witness'], cause: Cause): void {
    for (const seat of this.#seats.values()) {
      if (seat.request.witness !== witness) continue;
      this.#remove(seat);
      this.#rebalance(cause, seat);
    }
  }

  #check({ memberId, generation }: Credentials): Seat | GroupError {
    const seat = memberId === undefined ? undefined : this.#seats.get(memberId);
    if (!seat) return 'UNKNOWN_MEMBER_ID';
    return generation === this.#generation ? seat : 'ILLEGAL_GENERATION';
  }

  #seat(request: JoinRequest, replaced: Seat | undefined): Seat {
    const session = new Deadline(this.#world.clock, () => {
      this.#expire(seat, 'session', request.sessionMs);
      this.#rebalance(seat.request.witness.overran ? 'poll-timeout' : 'session-timeout', seat);
    });
    const seat: Seat = { id: ++this.#lastId, request, session, assignment: replaced?.assignment ?? [] };
    const leads = !this.#leader || this.#leader === replaced;
    if (replaced) this.#remove(replaced);
    if (leads) this.#leader = seat;
    this.#seats.set(seat.id, seat);
    if (request.instanceId) this.#staticSeats.set(request.instanceId, seat);
    return seat;
  }

  #expire(seat: Seat, timeout: 'session' | 'rebalance', afterMs: number): void {
    this.#world.emit({ type: 'expired', member: seat.request.witness.name, timeout, afterMs });
    this.#remove(seat);
    seat.request.witness.dropped();
  }

  #remove(seat: Seat): void {
    seat.session.cancel();
    this.#seats.delete(seat.id);
    this.#staticSeats.delete(seat.request.instanceId ?? '');
    if (seat.onJoined) this.#joined--;
    if (this.#leader === seat) this.#leader = this.#seats.values().next().value;
  }

  #rebalance(cause: Cause, trigger: Seat): void {
    if (this.#state !== 'PreparingRebalance') {
      if (this.#state === 'CompletingRebalance') this.#answerSyncs(() => 'REBALANCE_IN_PROGRESS');
      this.#log.start(cause, trigger.request.witness.name);
      const timeoutMs = this.#rebalanceTimeoutMs();
      const delays = this.#state === 'Empty';
      this.#firstDelay = delays ? { leftMs: timeoutMs - this.#initialDelayMs, newcomers: false } : undefined;
      this.#joinPhase.setIn(delays ? this.#initialDelayMs : timeoutMs);
      this.#state = 'PreparingRebalance';
    }
    if (this.#joined === this.#seats.size && (!this.#firstDelay || this.#seats.size === 0)) this.#completeJoin();
  }

  #rebalanceTimeoutMs(): number {
    return [...this.#seats.values()].reduce((most, seat) => Math.max(most, seat.request.rebalanceTimeoutMs), 0);
  }

  #onJoinPhaseOver(): void {
    const delay = this.#firstDelay;
    if (delay?.newcomers && delay.leftMs > 0) {
      this.#joinPhase.setIn(Math.min(this.#initialDelayMs, delay.leftMs));
      this.#firstDelay = { leftMs: delay.leftMs - this.#initialDelayMs, newcomers: false };
      return;
    }
    const timeoutMs = this.#rebalanceTimeoutMs();
    // Static members stay until their session ends.
    for (const seat of this.#seats.values()) {
      if (!seat.onJoined && !seat.request.instanceId) this.#expire(seat, 'rebalance', timeoutMs);
    }
    if (this.#joined === 0 && this.#seats.size > 0) this.#joinPhase.setIn(timeoutMs);
    else this.#completeJoin();
  }

  #completeJoin(): void {
    this.#joinPhase.cancel();
    this.#firstDelay = undefined;
    this.#generation++;
    this.#joined = 0;
    const seats = [...this.#seats.values()];
    if (seats.length === 0) {
      this.#state = 'Empty';
      this.#log.end(undefined, 0);
      return;
    }
    this.#state = 'CompletingRebalance';
    this.#protocol = this.#vote();
    if (!this.#leader?.onJoined) this.#leader = seats.find((seat) => seat.onJoined);
    for (const seat of seats) {
      const { onJoined } = seat;
      if (!onJoined) {
        seat.request.witness.dropped();
        continue;
      }
      seat.onJoined = undefined;
      seat.session.setIn(seat.request.sessionMs);
      onJoined(this.#answerFor(seat));
    }
  }

  #answerFor(seat: Seat): Joined {
    const protocol = this.#protocol;
    const joined = { memberId: seat.id, generation: this.#generation, protocol };
    if (seat !== this.#leader) return joined;

    return { ...joined, members: new Map([...this.#seats].map(([id, each]) => [id, this.#subscriptionOf(each)])) };
  }

  /** A dead member that lists other strategies can linger beside the newcomers that replace it. */
  #subscriptionOf({ request: { protocols } }: Seat): Subscription {
    return protocols.get(this.#protocol) ?? [...protocols.values()][0];
  }

  /** Each member votes for its first strategy among those that the most members list. */
  #vote(): string {
    const tally = (names: string[]): Map<string, number> =>
      names.reduce((votes, name) => votes.set(name, (votes.get(name) ?? 0) + 1), new Map<string, number>());
    const lists = [...this.#seats.values()].map(({ request }) => [...request.protocols.keys()]);
    const support = tally(lists.flat());
    const widest = Math.max(...support.values());
    const votes = tally(lists.flatMap((names) => names.find((name) => support.get(name) === widest) ?? []));
    return [...votes].reduce((best, entry) => (entry[1] > best[1] ? entry : best))[0];
  }

  #distribute(assignments: Assignments): void {
    this.#state = 'Stable';
    for (const seat of this.#seats.values()) {
      seat.assignment = assignments.get(seat.id) ?? [];
      for (const partition of seat.assignment) this.#log.give(partition, seat.request.witness.name);
    }
    this.#answerSyncs((seat) => seat.assignment);
  }

  /** Ends the rebalance, with an assignment or because the next one has begun. */
  #answerSyncs(answer: (seat: Seat) => Partition[] | GroupError): void {
    this.#log.end(this.#state === 'Stable' ? this.#protocol : undefined, this.#seats.size);
    for (const seat of this.#seats.values()) {
      if (!seat.onSynced) continue;
      seat.onSynced(answer(seat));
      seat.onSynced = undefined;
      seat.session.setIn(seat.request.sessionMs);
    }
  }
}
