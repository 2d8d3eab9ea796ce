import { NO_GENERATION } from '../group/group.ts';
import type { Cause } from '../group/rebalance.ts';
import { Membership as Machine } from '../membership/membership.ts';
import type { Heartbeat, Join, Output, Sync } from '../membership/messages.ts';
import { timingOf } from '../membership/timing.ts';
import { pollIntervalOf } from '../profiles/settings.ts';
import type { ClassicCoordinator } from './classic-coordinator.ts';
import type { GroupError, Joined } from './classic-messages.ts';
import { Deadline } from './clock.ts';
import { claimsAtStart, type Subscription } from './leader.ts';
import type { Host, Membership } from './membership.ts';
import type { Partition } from './partition.ts';
import { TopicLookout } from './topic-lookout.ts';
import type { Witness, World } from './world.ts';

/** KafkaJS with this package's plug-in. It runs the plug-in's own membership, and plays the stand-in around it. */
export class PluginMembership implements Membership {
  readonly #machine: Machine<number, Partition>;
  readonly #world: World;
  readonly #coordinator: ClassicCoordinator;
  readonly #host: Host;

  readonly #timer: Deadline;
  readonly #lookout: TopicLookout;
  #joined: Joined | undefined;
  /** Of its present seat. A join whose answer was lost leaves another seat behind, whose end is not this member's. */
  #witness: Witness | undefined;
  #last: { partitions: readonly Partition[]; generation: number };
  /** Of KafkaJS: `told` to rejoin, it finishes its fetch and is then `stopped` until it gets partitions. */
  #runner: 'reading' | 'told' | 'stopped' = 'stopped';

  constructor(world: World, coordinator: ClassicCoordinator, host: Host) {
    const { plan, process } = host;
    const { values } = plan.settings;
    const timing = timingOf(values['session.timeout.ms'], values['max.poll.interval.ms']);
    const cooperative = plan.assignors.every((each) => each.cooperative);
    this.#machine = new Machine({ ...timing, cooperative, isStatic: plan.instanceId !== undefined }, process.nowMs);
    this.#world = world;
    this.#coordinator = coordinator;
    this.#host = host;

    this.#last = { partitions: claimsAtStart(world, plan), generation: NO_GENERATION };
    this.#timer = new Deadline(process, () => this.#pump());
    this.#lookout = new TopicLookout(world, coordinator, host, (cause) => this.#rebalance(cause));
    this.#timer.setIn(0);
  }

  get #nowMs(): number {
    return this.#host.process.nowMs;
  }

  onPoll(): void {
    this.#machine.madeProgress(this.#nowMs);
    if (this.#runner === 'reading' && !this.#machine.mayRead(this.#nowMs)) this.#runner = 'told';
    if (this.#runner !== 'told' || this.checkCommit() === 'later') return;
    this.#host.commit();
    this.#runner = 'stopped';
    this.#host.hold([], false);
    this.#machine.stopped();
    this.#pump();
  }

  heartbeat(): boolean {
    if (this.#runner === 'stopped') return false;
    this.#machine.madeProgress(this.#nowMs);
    if (this.#machine.mustStop || !this.#machine.mayRead(this.#nowMs)) this.#runner = 'told';
    this.#machine.heartbeatNow();
    this.#pump();
    return this.#runner === 'reading';
  }

  checkCommit(): 'accepted' | 'refused' | 'later' {
    const { credentials } = this.#machine;
    if (!credentials) return 'refused';
    return this.#coordinator.checkCommit(credentials) ? 'later' : 'accepted';
  }

  onSubscriptionChanged(): void {
    this.#rebalance('subscription-changed');
  }

  leave(cause: Cause): void {
    this.#machine.close(cause);
    this.#pump();
    // A real newcomer is told its id first, and so can leave while its join is waiting.
    if (this.#witness && !this.#host.plan.instanceId) this.#coordinator.leave(this.#witness, cause);
  }

  #rebalance(cause: Cause): void {
    this.#machine.rebalance(cause, this.#nowMs);
    this.#pump();
  }

  #pump(): void {
    for (const output of this.#machine.poll(this.#nowMs)) this.#carryOut(output);
    const partitions = this.#runner === 'stopped' && this.#machine.take(this.#nowMs);
    if (partitions) {
      this.#runner = 'reading';
      this.#host.hold(partitions, true);
      this.#host.wake();
    }
    this.#timer.setIn(this.#machine.nextPollMs(this.#nowMs) - this.#nowMs);
  }

  #carryOut(output: Output<number, Partition>): void {
    if (output.type === 'join') this.#join(output);
    else if (output.type === 'sync') this.#sync(output);
    else if (output.type === 'heartbeat') this.#heartbeat(output);
    else if (output.type === 'leave') this.#coordinator.leave(this.#witness as Witness, output.cause);
    else if (output.type === 'rebalanced') this.#last = { partitions: output.held, generation: output.generation };
    else {
      Object.assign(this.#witness as Witness, { overran: output.cause === 'poll-timeout' });
      if (this.#runner !== 'stopped') this.#host.dropped();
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
    const { id: name, instanceId, rack, topics, capacity } = plan;
    const { handed } = this.#lookout.load;
    const subscription: Subscription = {
      name,
      instanceId,
      rack,
      topics,
      claims,
      holding,
      generation,
      capacity,
      handed,
    };
    const witness = (memberId !== undefined && this.#witness) || this.#newWitness();
    const message = {
      memberId,
      instanceId,
      witness,
      sessionMs: plan.settings.values['session.timeout.ms'],
      rebalanceTimeoutMs: pollIntervalOf(plan.settings),
      protocols: new Map(plan.assignors.map((each) => [each.name, subscription])),
      reason: cause,
    };
    this.#lookout.stop();
    this.#send<Joined | GroupError>(
      (reply) => this.#coordinator.join(message, reply),
      (answer) => {
        if (!this.#machine.onJoined(request, answer, this.#nowMs)) return;
        this.#joined = answer as Joined;
        Object.assign(witness, { overran: false });
        if (this.#runner === 'stopped') this.#host.hold([], false);
      },
    );
  }

  #newWitness(): Witness {
    const witness: Witness = {
      name: this.#host.name,
      overran: false,
      dropped: () => witness === this.#witness && this.#host.dropped(),
    };
    this.#witness = witness;
    return witness;
  }

  #sync(request: Sync<number>): void {
    const joined = this.#joined as Joined;
    const assignments = this.#lookout.leadIfAsked(joined);
    if (joined.tookOver)
      this.#host.process.after(this.#host.plan.settings.values['session.timeout.ms'], () => this.#audit(request));
    this.#send<Partition[] | GroupError>(
      (reply) => this.#coordinator.sync(request, assignments, reply),
      (answer) => this.#machine.onSynced(request, answer, this.#nowMs),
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
    this.#lookout.watch(this.#coordinator.subscriptions(), sizes);
    this.#lookout.check();
  }
}
