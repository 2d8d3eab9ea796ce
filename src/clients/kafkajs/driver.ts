import { Membership, type Terms } from '../../membership/membership.ts';
import type { Failure, Heartbeat, Join, Output, Rebalanced, Sync } from '../../membership/messages.ts';
import { decodeAssignment } from '../../protocol/messages.ts';
import { keysOf, type PartitionKey } from '../rebalance-report.ts';
import { failureOf, fatal, type KafkaJsError } from './errors.ts';
import type { CoordinatorLink, GroupAssignment, JoinReply, Protocol } from './link.ts';

/** What the driver needs of the consumer that it is in the group for. */
export interface Principal {
  protocols(join: Join<string, PartitionKey>): Protocol[];
  /** An error with `retriable: false` ends the member. */
  lead(reply: JoinReply): Promise<GroupAssignment>;
  onAssignment(bytes: Uint8Array): void;
  onRebalanced(rebalanced: Rebalanced<PartitionKey>, reply: JoinReply): void;
  onDropped(cause: string): void;
  onHeartbeat(): void;
  onEnded(): void;
}

const FENCED =
  'Another member has joined with the same instanceId, so this one stops. Give each member an instanceId of its own.';

/** Runs a membership with KafkaJS's connections and Node's timers. */
export class Driver {
  readonly membership: Membership<string, PartitionKey>;
  readonly terms: Terms;
  readonly link: CoordinatorLink;
  /** The last successful join. */
  joined: JoinReply | undefined;
  /** Why the membership is over. */
  ended: Error | undefined;
  /** The coordinator has failed to answer from then, for so long. */
  silence: { sinceMs: number; forMs: number; error: Error } | undefined;
  readonly #groupId: string;
  readonly #principal: Principal;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #leaving: Promise<unknown> | undefined;
  #waiters: (() => void)[] = [];

  constructor(groupId: string, terms: Terms, link: CoordinatorLink, principal: Principal) {
    this.membership = new Membership(terms, performance.now());
    this.terms = terms;
    this.link = link;
    this.#groupId = groupId;
    this.#principal = principal;
  }

  /** Call after anything has gone into the membership. */
  pump(): void {
    const nowMs = performance.now();
    for (const output of this.membership.poll(nowMs)) this.#carryOut(output);
    clearTimeout(this.#timer);
    if (!this.ended) this.#timer = setTimeout(() => this.pump(), Math.ceil(this.membership.nextPollMs(nowMs) - nowMs));
    for (const wake of this.#waiters.splice(0)) wake();
  }

  /** Resolves at the next pump, which is at most a heartbeat away. */
  changed(): Promise<void> {
    return new Promise((resolve) => this.#waiters.push(resolve));
  }

  async end(why: Error): Promise<void> {
    this.ended ??= why;
    this.#principal.onEnded();
    this.membership.close();
    this.pump();
    await this.#leaving;
    this.link.close();
  }

  #carryOut(output: Output<string, PartitionKey>): void {
    switch (output.type) {
      case 'join':
        return void this.#join(output);
      case 'sync':
        return void this.#sync(output);
      case 'heartbeat':
        return void this.#heartbeat(output);
      case 'leave':
        this.#leaving = this.#leave(output.memberId);
        return;
      case 'dropped':
        this.link.hangUp();
        this.#principal.onDropped(output.cause);
        return;
      case 'rebalanced':
        this.#principal.onRebalanced(output, this.joined as JoinReply);
    }
  }

  async #join(request: Join<string, PartitionKey>): Promise<void> {
    const { memberId = '' } = request;
    try {
      const groupProtocols = this.#principal.protocols(request);
      const { sessionMs: sessionTimeout, limitMs: rebalanceTimeout } = this.terms;
      const coordinator = await this.link.waiting(memberId);
      const reply = await coordinator.joinGroup({
        groupId: this.#groupId,
        sessionTimeout,
        rebalanceTimeout,
        memberId,
        groupProtocols,
      });
      this.silence = undefined;
      const credentials = { memberId: reply.memberId, generation: reply.generationId };
      if (this.membership.onJoined(request, credentials, performance.now())) this.joined = reply;
    } catch (error) {
      const { type, memberId: given = '' } = error as KafkaJsError;
      if (type === 'MEMBER_ID_REQUIRED') this.membership.onNamed(request, given, performance.now());
      else this.membership.onJoined(request, this.#failed(error, true), performance.now());
    }
    this.pump();
  }

  async #sync(request: Sync<string>): Promise<void> {
    const { memberId, generation: generationId } = request;
    const joined = this.joined as JoinReply;
    let groupAssignment: GroupAssignment = [];
    let answer: PartitionKey[] | Failure;
    try {
      if (joined.leaderId === memberId) groupAssignment = await this.#principal.lead(joined);
      const coordinator = await this.link.waiting(memberId);
      const reply = await coordinator.syncGroup({ groupId: this.#groupId, generationId, memberId, groupAssignment });
      const assignment = reply.memberAssignment ?? new Uint8Array(0);
      answer = keysOf(decodeAssignment(assignment).partitions);
      this.#principal.onAssignment(assignment);
    } catch (error) {
      answer = this.#failed(error, true);
    }
    this.membership.onSynced(request, answer, performance.now());
    this.pump();
  }

  async #heartbeat(request: Heartbeat<string>): Promise<void> {
    const { memberId, generation: groupGenerationId, isStalled } = request;
    if (isStalled) this.#failed(new Error('a heartbeat is unanswered'), false);
    let failure: Failure | undefined;
    try {
      await (await this.link.quick()).heartbeat({ groupId: this.#groupId, groupGenerationId, memberId });
      this.silence = undefined;
    } catch (error) {
      failure = this.#failed(error, false);
    }
    this.membership.onHeartbeat(request, failure, performance.now());
    if (!failure && !this.ended) this.#principal.onHeartbeat();
    this.pump();
  }

  /** If it does not get through, the session ends the membership. */
  async #leave(memberId: string): Promise<void> {
    if (Number(this.silence?.forMs) > this.terms.heartbeatMs) return;
    const request = { groupId: this.#groupId, memberId };
    await this.link
      .quick()
      .then((coordinator) => coordinator.leaveGroup(request))
      .catch(() => {});
  }

  #failed(thrown: unknown, wasWaiting: boolean): Failure {
    const error = thrown as KafkaJsError;
    const failure = failureOf(error);
    if (!failure) void this.end(error.type === 'FENCED_INSTANCE_ID' ? fatal(FENCED) : error);
    if (failure !== 'unreachable') this.silence = undefined;
    else {
      const { sinceMs = performance.now() } = this.silence ?? {};
      this.silence = { sinceMs, forMs: performance.now() - sinceMs, error };
      this.link.forget();
      if (wasWaiting) this.link.hangUp();
    }
    return failure ?? 'unreachable';
  }
}
