import { NO_GENERATION } from '../group/group.ts';
import type { Cause } from '../group/rebalance.ts';
import { Membership } from '../membership/membership.ts';
import type { Heartbeat, Join, Output, Sync } from '../membership/messages.ts';
import { Patience } from '../membership/patience.ts';
import { timingOf } from '../membership/timing.ts';
import type { ClassicCoordinator } from './classic-coordinator.ts';
import type { GroupError, Joined } from './classic-messages.ts';
import { Deadline } from './clock.ts';
import { claimsAtStart, subscriptionOf } from './leader.ts';
import type { Partition } from './partition.ts';
import type { Host, ProtocolClient } from './protocol-client.ts';
import { SimulatedTopicWatch } from './topic-watch.ts';
import type { MemberInternals, World } from './world.ts';

/** KafkaJS with this package's plug-in. It runs the plug-in's own membership, and changes the member's partitions in place. */
export class PluginMembership implements ProtocolClient {
  readonly #machine: Membership<number, Partition>;
  readonly #patience: Patience;
  readonly #world: World;
  readonly #coordinator: ClassicCoordinator;
  readonly #host: Host;
  readonly #isCooperative: boolean;
  readonly #timer: Deadline;
  readonly #watch: SimulatedTopicWatch;
  /** When the record began that was being handled at the last pump. */
  #recordSinceMs = Infinity;
  #joined: Joined | undefined;
  /** Of its present member id. A join whose answer was lost leaves another id behind, whose removal is not this member's. */
  #internals: MemberInternals | undefined;
  #last: { partitions: readonly Partition[]; generation: number };
  /** The application has its assignment, which may be empty. */
  #isAssigned = false;

  constructor(world: World, coordinator: ClassicCoordinator, host: Host) {
    const { plan, process } = host;
    const { values } = plan.settings;
    const timing = timingOf(
      values['session.timeout.ms'],
      values['max.poll.interval.ms'],
      values['heartbeat.interval.ms'],
    );
    const cooperative = plan.assignors.every((each) => each.cooperative);
    this.#isCooperative = cooperative;
    this.#machine = new Membership({ ...timing, cooperative, isStatic: plan.instanceId !== undefined }, process.nowMs);
    this.#patience = new Patience(timing.limitMs);
    this.#world = world;
    this.#coordinator = coordinator;
    this.#host = host;

    this.#last = { partitions: claimsAtStart(world, plan), generation: NO_GENERATION };
    this.#timer = new Deadline(process, () => this.#pump());
    this.#watch = new SimulatedTopicWatch(world, coordinator, host, (cause) => this.#rebalance(cause));
    this.#timer.setIn(0);
  }

  get #nowMs(): number {
    return this.#host.process.nowMs;
  }

  onPoll(): void {
    if (this.#machine.revoked.length > 0) this.#pump();
  }

  /** Heartbeats go out in the background, so this only tells whether the member may read. */
  heartbeat(): boolean {
    return this.#machine.mayRead(this.#nowMs);
  }

  checkCommit(): 'accepted' | 'refused' | 'later' {
    const { credentials, hasTimedOut } = this.#machine;
    if (!credentials) return hasTimedOut ? 'later' : 'refused';
    return this.#coordinator.checkCommit(credentials) ? 'later' : 'accepted';
  }

  onSubscriptionChanged(): void {
    this.#rebalance('subscription-changed');
  }

  leave(cause: Cause): void {
    this.#machine.close(cause);
    this.#pump();
    // A real newcomer is told its id first, and so can leave while its join is waiting.
    if (this.#internals && !this.#host.plan.instanceId) this.#coordinator.leave(this.#internals, cause);
  }

  get #subscribedPartitions(): number {
    return this.#host.plan.topics.reduce((sum, topic) => sum + this.#world.topics.of(topic).length, 0);
  }

  #rebalance(cause: Cause): void {
    this.#machine.rebalance(cause, this.#nowMs);
    this.#pump();
  }

  #pump(): void {
    const machine = this.#machine;
    const deadlineMs = this.#handlerDeadlineMs();
    if (deadlineMs <= this.#nowMs && !machine.isOut) {
      this.#host.catchUp();
      this.#host.commit();
      machine.timeOut(this.#nowMs);
    }
    this.#poll();
    if (this.#release()) this.#poll();
    const gained = machine.take(this.#nowMs);
    if (gained && (gained.length > 0 || !this.#isAssigned)) {
      this.#isAssigned = true;
      this.#host.interrupt();
      this.#host.hold([...this.#host.held, ...gained], true);
      this.#host.wake();
    }
    if (!machine.mayRead(this.#nowMs)) this.#host.interrupt();
    this.#timer.setIn(Math.min(machine.nextPollMs(this.#nowMs), machine.isOut ? Infinity : deadlineMs) - this.#nowMs);
  }

  #handlerDeadlineMs(): number {
    const { recordSinceMs } = this.#host;
    if (recordSinceMs !== this.#recordSinceMs) this.#patience.onFinished(this.#recordSinceMs, this.#nowMs);
    this.#recordSinceMs = recordSinceMs;
    return recordSinceMs + this.#patience.limitAt(recordSinceMs);
  }

  #poll(): void {
    for (const output of this.#machine.poll(this.#nowMs)) this.#carryOut(output);
  }

  /** Gives revoked partitions up once none has a record that is being handled, and their commit is through. */
  #release(): boolean {
    const host = this.#host;
    const { revoked, isOut, hasTimedOut } = this.#machine;
    if (revoked.length === 0) return false;
    const going = new Set(revoked);
    if (host.inHand.some((partition) => going.has(partition))) {
      host.interrupt();
      return false;
    }
    if (!isOut && this.checkCommit() === 'later') return false;
    host.catchUp();
    if (hasTimedOut) host.keepFinished();
    else host.commit();
    this.#isAssigned = this.#isCooperative && !isOut;
    host.hold(
      host.held.filter((partition) => !going.has(partition)),
      this.#isAssigned,
    );
    this.#machine.release(going);
    return true;
  }

  #carryOut(output: Output<number, Partition>): void {
    if (output.type === 'join') this.#join(output);
    else if (output.type === 'sync') this.#sync(output);
    else if (output.type === 'heartbeat') this.#heartbeat(output);
    else if (output.type === 'leave') this.#coordinator.leave(this.#internals as MemberInternals, output.cause);
    else if (output.type === 'rebalanced') this.#last = { partitions: output.held, generation: output.generation };
    else {
      Object.assign(this.#internals as MemberInternals, { overran: output.cause === 'poll-timeout' });
      if (this.#isAssigned) this.#host.dropped();
    }
  }

  #send<Answer>(
    serve: (reply: (answer: Answer) => void) => void,
    onAnswer: (answer: Answer | 'unreachable') => void,
  ): void {
    this.#world.network(this.#host.process, serve, (answer) => {
      onAnswer(answer);
      this.#pump();
    });
  }

  #join(request: Join<number, Partition>): void {
    const { plan } = this.#host;
    const { memberId, owned, cause } = request;
    const holding = owned.length > 0;
    const { partitions: claims, generation } = holding ? { partitions: owned, ...request } : this.#last;
    const subscription = subscriptionOf(plan, { claims, holding, generation });
    const internals = (memberId !== undefined && this.#internals) || this.#newInternals();
    const message = {
      memberId,
      instanceId: plan.instanceId,
      internals,
      sessionMs: plan.settings.values['session.timeout.ms'],
      rebalanceTimeoutMs: this.#patience.limitAt(this.#nowMs),
      protocols: new Map(plan.assignors.map((each) => [each.name, subscription])),
      reason: cause,
    };
    this.#watch.stop();
    // A member without partitions has nothing to release, but waits for an assignment all the same.
    if (this.#isAssigned && (!this.#isCooperative || this.#machine.isOut)) this.#awaitAssignment();
    this.#send<Joined | GroupError>(
      (reply) => this.#coordinator.join(message, reply),
      (answer) => {
        if (!this.#machine.onJoined(request, answer, this.#nowMs)) return;
        this.#joined = answer as Joined;
        Object.assign(internals, { overran: false });
        if (this.#host.held.length === 0) this.#awaitAssignment();
      },
    );
  }

  #awaitAssignment(): void {
    this.#isAssigned = false;
    this.#host.hold([], false);
  }

  #newInternals(): MemberInternals {
    const internals: MemberInternals = {
      name: this.#host.name,
      overran: false,
      dropped: () => internals === this.#internals && this.#host.dropped(),
    };
    this.#internals = internals;
    return internals;
  }

  #sync(request: Sync<number>): void {
    const joined = this.#joined as Joined;
    const assignments = this.#watch.leadIfAsked(joined);
    if (joined.tookOver)
      this.#host.process.after(this.#host.plan.settings.values['session.timeout.ms'], () => this.#audit(request));
    this.#send<Partition[] | GroupError>(
      (reply) => this.#coordinator.sync(request, assignments, reply),
      (answer) => this.#machine.onSynced(request, answer, this.#subscribedPartitions, this.#nowMs),
    );
  }

  #heartbeat(request: Heartbeat<number>): void {
    this.#world.spend(1);
    this.#send<GroupError | undefined>(
      (reply) => reply(this.#coordinator.heartbeat(request)),
      (answer) => this.#machine.onHeartbeat(request, answer, this.#nowMs),
    );
  }

  /** A static member that took its old place compares the group's assignment with the topics. */
  #audit({ generation }: Sync<number>): void {
    if (generation !== this.#joined?.generation) return;
    const sizes = new Map<string, number>();
    for (const [, partitions] of this.#coordinator.assignments())
      for (const { topic } of partitions) sizes.set(topic, (sizes.get(topic) ?? 0) + 1);
    this.#watch.watch(this.#coordinator.subscriptions(), sizes);
    this.#watch.check();
  }
}
