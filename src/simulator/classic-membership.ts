import { NO_GENERATION } from '../group/group.ts';
import type { Cause } from '../group/rebalance.ts';
import { pollIntervalOf } from '../profiles/settings.ts';
import type { ClassicCoordinator } from './classic-coordinator.ts';
import type { Credentials, GroupError, Joined, Reply } from './classic-messages.ts';
import { Deadline } from './clock.ts';
import { claimsAtStart, type Subscription, subscriptionOf } from './leader.ts';
import { LATENCY_MS } from './network.ts';
import type { Partition } from './partition.ts';
import type { Host, ProtocolClient } from './protocol-client.ts';
import { SimulatedTopicWatch } from './topic-watch.ts';
import type { World } from './world.ts';

/** A client's side of the classic protocol, eager or cooperative. */
export class ClassicMembership implements ProtocolClient {
  readonly #coordinator: ClassicCoordinator;
  readonly #host: Host;
  readonly #cooperative: boolean;
  readonly #heartbeats: Deadline;
  readonly #watch: SimulatedTopicWatch;
  #state: 'outside' | 'joining' | 'syncing' | 'stable' = 'outside';
  #credentials: Credentials = { memberId: undefined, generation: NO_GENERATION };
  #last: { partitions: readonly Partition[]; generation: number };
  #rejoin: Cause | undefined;
  /** What the next poll must do first. */
  #atNextPoll: (() => void) | undefined;
  /** Counts joins and leaves, so that the answer to an earlier one is ignored. */
  #attempt = 0;

  constructor(world: World, coordinator: ClassicCoordinator, host: Host) {
    const { plan, process } = host;

    this.#coordinator = coordinator;
    this.#host = host;
    this.#cooperative = plan.settings.profile.incremental && plan.assignors.every(({ cooperative }) => cooperative);
    this.#last = { partitions: claimsAtStart(world, plan), generation: NO_GENERATION };
    this.#heartbeats = new Deadline(process, () => this.heartbeat());
    this.#watch = new SimulatedTopicWatch(world, coordinator, host, (cause) => {
      this.#rejoin = cause;
      host.wake();
    });
  }

  onPoll(): void {
    const task = this.#atNextPoll;
    this.#atNextPoll = undefined;
    task?.();
    if (this.#state === 'outside' || (this.#state === 'stable' && this.#rejoin)) this.#join();
  }

  heartbeat(): boolean {
    if (this.#state === 'outside' || this.#state === 'joining') return false;
    this.#scheduleHeartbeat();
    const error = this.#coordinator.heartbeat(this.#credentials);
    if (error && this.#state === 'stable') this.#onError(error);
    return !error && !this.#rejoin;
  }

  checkCommit(): 'accepted' | 'refused' | 'later' {
    if (this.#state === 'joining' || this.#state === 'syncing') return 'later';
    const error = this.#state === 'outside' ? 'UNKNOWN_MEMBER_ID' : this.#coordinator.checkCommit(this.#credentials);
    if (error && this.#state === 'stable') this.#onError(error);
    return error ? 'refused' : 'accepted';
  }

  onSubscriptionChanged(): void {
    this.#rejoin = 'subscription-changed';
  }

  /** A static member goes quietly, and keeps its place until its session ends. */
  leave(cause: Cause): void {
    if (!this.#host.plan.instanceId) this.#coordinator.leave(this.#host, cause);
    this.#onError('UNKNOWN_MEMBER_ID');
  }

  #scheduleHeartbeat(): void {
    const { profile, values } = this.#host.plan.settings;
    if (profile.heartbeats === 'background') this.#heartbeats.setIn(values['heartbeat.interval.ms']);
  }

  #onError(error: GroupError): void {
    if (error === 'REBALANCE_IN_PROGRESS') this.#rejoin ??= 'unknown';
    else {
      this.#attempt++;
      this.#state = 'outside';
      this.#watch.stop();
      const memberId = error === 'ILLEGAL_GENERATION' ? this.#credentials.memberId : undefined;
      this.#credentials = { memberId, generation: NO_GENERATION };
      this.#atNextPoll = () => this.#host.hold([], false);
    }
    this.#host.wake();
  }

  #join(): void {
    const host = this.#host;
    const { plan } = host;
    const attempt = ++this.#attempt;
    if (this.#state === 'stable') host.commit();
    if (attempt !== this.#attempt) return;
    const kept = this.#cooperative ? host.held.filter(({ topic }) => plan.topics.includes(topic)) : [];
    host.hold(kept, kept.length > 0);
    const request = {
      memberId: this.#credentials.memberId,
      internals: host,
      instanceId: plan.instanceId,
      sessionMs: plan.settings.values['session.timeout.ms'],
      rebalanceTimeoutMs: pollIntervalOf(plan.settings),
      protocols: new Map(plan.assignors.map(({ name, cooperative }) => [name, this.#subscription(cooperative)])),
      reason: this.#rejoin,
    };
    this.#state = 'joining';
    this.#rejoin = undefined;
    this.#watch.stop();
    const onJoined = this.#receive<Joined>((joined) => {
      if (host.busy && plan.settings.profile.play?.joinsInPoll) this.#atNextPoll = () => this.#sync(joined);
      else this.#sync(joined);
    });
    this.#coordinator.join(request, onJoined);
  }

  #subscription(strategyIsCooperative: boolean): Subscription {
    const { plan, held } = this.#host;
    const { partitions, generation } = this.#last;
    // Java's cooperative assignor goes by owned partitions alone, so an eager member loses its claims under it.
    const remembers = !strategyIsCooperative || !plan.settings.profile.incremental || generation === NO_GENERATION;
    const holding = held.length > 0;
    const claims = holding ? held : remembers ? partitions : [];
    return subscriptionOf(plan, { claims, holding, generation });
  }

  #receive<Value>(handle: (value: Value) => void): Reply<Value> {
    const attempt = this.#attempt;
    return (answer) =>
      this.#host.process.after(LATENCY_MS, () => {
        if (attempt !== this.#attempt) return;
        if (typeof answer !== 'string') return handle(answer);
        this.#state = 'stable';
        this.#onError(answer as GroupError);
      });
  }

  #sync(joined: Joined): void {
    const { memberId, generation } = joined;
    this.#credentials = { memberId, generation };
    this.#state = 'syncing';
    this.#scheduleHeartbeat();
    const onSynced = this.#receive<Partition[]>((partitions) => {
      this.#state = 'stable';
      this.#atNextPoll = () => this.#adopt(partitions, generation);
      this.#host.wake();
    });
    this.#coordinator.sync(this.#credentials, this.#watch.leadIfAsked(joined), onSynced);
  }

  #adopt(assigned: Partition[], generation: number): void {
    const host = this.#host;
    const { profile, values } = host.plan.settings;
    const topics = new Set(host.plan.topics);
    const partitions = assigned.filter(({ topic }) => topics.has(topic));
    const keeps = new Set(partitions);
    if (host.held.some((partition) => !keeps.has(partition))) {
      // Otherwise its last commit came before the join. What the member has read since then is read again.
      if (profile.play?.commitsOnRevoke || !values['enable.auto.commit']) host.commit();
      this.#rejoin = 'cooperative-follow-up';
    }
    this.#last = { partitions, generation };
    host.hold(this.#state === 'outside' ? [] : partitions, this.#state !== 'outside');
  }
}
