import { NO_GENERATION } from '../group/group.ts';
import type { Cause } from '../group/rebalance.ts';
import { Holdings } from './holdings.ts';
import type { Credentials, Failure, Heartbeat, Join, Output, Sync } from './messages.ts';
import { Tenure } from './tenure.ts';
import type { Timing } from './timing.ts';

export interface Terms extends Timing {
  /** It reads on through a rebalance. Otherwise it stops and gives everything up before it joins. */
  cooperative: boolean;
  isStatic: boolean;
}

const RETRY_MS = 200;
/** A newcomer's first round is often empty, and its partitions come with the follow-up, within this many heartbeats. */
const HEARTBEATS_TO_FOLLOW_UP = 3;
const HEARTBEATS_TO_LET_GO = 1;

type State<Id, Partition> =
  | { name: 'stable' }
  /** A follow-up waits until the application has let go of what it lost. */
  | { name: 'to-join'; isFollowUp: boolean; isRetry: boolean; notBeforeMs: number }
  | { name: 'joining'; request: Join<Id, Partition> }
  | { name: 'to-sync'; declared: Partition[] }
  | { name: 'syncing'; request: Sync<Id>; declared: Partition[] }
  | { name: 'closed' };

/**
 * One member of a classic group. Time, answers and the application's doings go in, and `poll` gives what to send.
 * It has no clock, socket or timer, so the plug-in and the simulator run the same code.
 */
export class Membership<Id, Partition> {
  readonly #terms: Terms;
  readonly #tenure: Tenure;
  readonly #holdings = new Holdings<Partition>();
  #state: State<Id, Partition> = { name: 'to-join', isFollowUp: false, isRetry: false, notBeforeMs: 0 };
  #outbox: Output<Id, Partition>[] = [];
  #memberId: Id | undefined;
  #generation = NO_GENERATION;
  /** Of the rebalance that is under way or wanted. */
  #round: { cause: Cause; startedMs: number };
  /** A rebalance that was asked for while another was under way. */
  #nextCause: Cause | undefined;
  #progressMs: number;
  #heartbeatDueMs = 0;
  #unansweredSinceMs: number | undefined;
  #patientUntilMs: number | undefined;

  constructor(terms: Terms, nowMs: number) {
    this.#terms = terms;
    this.#tenure = new Tenure(terms);
    this.#round = { cause: 'member-joined', startedMs: nowMs };
    this.#progressMs = nowMs;
  }

  /** The application must finish what it has in hand, commit, and call `stopped`. */
  get mustStop(): boolean {
    const isCalled = !this.#terms.cooperative && this.#state.name !== 'stable';
    return this.#holdings.areApart || (isCalled && this.#holdings.reading !== undefined);
  }

  /** For a commit. Undefined while the application is stopped or the member is out. */
  get credentials(): Credentials<Id> | undefined {
    const { granted, reading } = this.#holdings;
    return granted && reading ? { memberId: this.#memberId as Id, generation: this.#generation } : undefined;
  }

  /** Whether nobody else can have been given what the application reads. */
  mayRead(nowMs: number): boolean {
    return this.#holdings.granted !== undefined && this.#tenure.holdsAt(nowMs);
  }

  madeProgress(nowMs: number): void {
    this.#progressMs = nowMs;
  }

  heartbeatNow(): void {
    if (this.#unansweredSinceMs === undefined) this.#heartbeatDueMs = 0;
  }

  stopped(): void {
    this.#holdings.stop();
  }

  /** What a stopped application is to read from now on. Undefined if it must wait. */
  take(nowMs: number): Partition[] | undefined {
    const { granted } = this.#holdings;
    if (!granted || !this.mayRead(nowMs) || (!this.#terms.cooperative && this.#state.name !== 'stable'))
      return undefined;
    // KafkaJS sleeps through a fetch's wait when it has no partitions, and would start late on the real ones.
    if (granted.size === 0 && nowMs < (this.#patientUntilMs ?? 0)) return undefined;
    this.#patientUntilMs = 0;
    this.#progressMs = nowMs;
    this.#holdings.start();
    return [...granted];
  }

  rebalance(cause: Cause, nowMs: number): void {
    if (this.#state.name === 'stable') this.#wantJoin(cause, nowMs);
    else if (this.#state.name !== 'to-join') this.#nextCause = cause;
  }

  /** A static member goes quietly, and keeps its place until its session ends. */
  close(cause: Cause = 'member-left'): void {
    if (this.#state.name !== 'closed') this.#leave(cause);
    this.#holdings.giveUp();
    this.#state = { name: 'closed' };
  }

  poll(nowMs: number): Output<Id, Partition>[] {
    if (nowMs >= this.#stuckAtMs) {
      this.#leave('poll-timeout');
      this.#drop('poll-timeout', nowMs);
    }
    const state = this.#state;
    if (state.name === 'to-join' && nowMs >= state.notBeforeMs && this.#mayJoin(state.isFollowUp)) this.#join(nowMs);
    if (state.name === 'to-sync') {
      const request = {
        type: 'sync',
        sentMs: nowMs,
        memberId: this.#memberId as Id,
        generation: this.#generation,
      } as const;
      this.#state = { name: 'syncing', request, declared: state.declared };
      this.#outbox.push(request);
    }
    if (this.#heartbeats && nowMs >= this.#heartbeatDueMs) this.#heartbeat(nowMs);
    const outputs = this.#outbox;
    this.#outbox = [];
    return outputs;
  }

  /** When `poll` is next needed, if nothing comes in before. */
  nextPollMs(nowMs: number): number {
    const state = this.#state;
    const times = [
      nowMs + this.#terms.heartbeatMs,
      this.#stuckAtMs,
      this.#heartbeats ? this.#heartbeatDueMs : Infinity,
      state.name === 'to-join' ? state.notBeforeMs : Infinity,
      this.#patientUntilMs ?? Infinity,
    ];
    return Math.min(...times.filter((ms) => ms > nowMs));
  }

  /** A coordinator first answers a newcomer only with the id under which it is to join. */
  onNamed(request: Join<Id, Partition>, memberId: Id, nowMs: number): void {
    if (!this.#awaits(request)) return;
    this.#memberId = memberId;
    this.#retryJoin(nowMs);
  }

  /** Returns whether the member is now in that generation. */
  onJoined(request: Join<Id, Partition>, answer: Credentials<Id> | Failure, nowMs: number): boolean {
    if (!this.#awaits(request)) return false;
    // The coordinator keeps a static member that misses a rebalance, but may give its partitions to others.
    const mayHaveLostThem =
      request.owned.length > 0 && this.#terms.isStatic && this.#tenure.mayHaveMissedRebalance(nowMs);
    if (typeof answer === 'string' || mayHaveLostThem) {
      this.#onRoundFailed(typeof answer === 'string' ? answer : 'ILLEGAL_GENERATION', nowMs);
      return false;
    }
    this.#memberId = answer.memberId;
    this.#generation = answer.generation;
    this.#tenure.foundStable(request.sentMs);
    this.#unansweredSinceMs = undefined;
    this.#heartbeatDueMs = nowMs + this.#terms.heartbeatMs;
    this.#state = { name: 'to-sync', declared: request.owned };
    return true;
  }

  onSynced(request: Sync<Id>, answer: Partition[] | Failure, nowMs: number): void {
    const state = this.#state;
    if (state.name !== 'syncing' || state.request !== request) return;
    if (typeof answer === 'string') {
      this.#onRoundFailed(answer, nowMs);
      return;
    }
    this.#tenure.foundStable(request.sentMs);
    const { cause, startedMs } = this.#round;
    const change = this.#holdings.grant(answer);
    this.#outbox.push({
      type: 'rebalanced',
      generation: request.generation,
      cause,
      ...change,
      durationMs: nowMs - startedMs,
    });
    this.#patientUntilMs ??= this.#terms.cooperative ? nowMs + HEARTBEATS_TO_FOLLOW_UP * this.#terms.heartbeatMs : 0;
    if (!this.#tenure.holdsAt(nowMs)) this.heartbeatNow();
    this.#state = { name: 'stable' };

    const kept = new Set(answer);
    const owesFollowUp = state.declared.some((partition) => !kept.has(partition));
    if (owesFollowUp) this.#wantJoin('cooperative-follow-up', nowMs, true);
    else if (this.#nextCause) this.#wantJoin(this.#nextCause, nowMs);
  }

  onHeartbeat(request: Heartbeat<Id>, failure: Failure | undefined, nowMs: number): void {
    if (!this.#heartbeats || request.memberId !== this.#memberId || request.generation !== this.#generation) return;
    this.#unansweredSinceMs = undefined;
    const state = this.#state;
    // Once a join has gone out, the generation may have moved on with this member in it.
    const isUnasked = state.name === 'stable' || (state.name === 'to-join' && !state.isRetry);
    if (failure === undefined) {
      if (isUnasked) this.#tenure.foundStable(request.sentMs);
      else this.#tenure.heard(request.sentMs);
    } else if (failure === 'REBALANCE_IN_PROGRESS') {
      this.#tenure.heard(request.sentMs);
      if (state.name === 'stable') this.#wantJoin('unknown', nowMs);
      // Another's follow-up has begun. To join it before letting go costs one more, but a slow message must not hold it up.
      else if (
        state.name === 'to-join' &&
        nowMs - this.#round.startedMs >= HEARTBEATS_TO_LET_GO * this.#terms.heartbeatMs
      )
        state.isFollowUp = false;
    } else if (failure === 'unreachable') {
      this.#heartbeatDueMs = Math.min(this.#heartbeatDueMs, nowMs + RETRY_MS);
    } else if (failure === 'UNKNOWN_MEMBER_ID' || isUnasked) this.#onRefused(failure, nowMs);
  }

  get #heartbeats(): boolean {
    return this.#generation !== NO_GENERATION && this.#state.name !== 'closed';
  }

  /** A heartbeat's interval is added, since KafkaJS reports progress only that often. */
  get #stuckAtMs(): number {
    return this.credentials ? this.#progressMs + this.#terms.limitMs + this.#terms.heartbeatMs : Infinity;
  }

  #awaits(request: Join<Id, Partition>): boolean {
    return this.#state.name === 'joining' && this.#state.request === request;
  }

  #mayJoin(isFollowUp: boolean): boolean {
    const { granted, reading, overstays } = this.#holdings;
    if (!reading) return true;
    return this.#terms.cooperative && granted !== undefined && !(isFollowUp && overstays);
  }

  #wantJoin(cause: Cause, nowMs: number, isFollowUp = false): void {
    this.#round = { cause, startedMs: nowMs };
    this.#state = { name: 'to-join', isFollowUp, isRetry: false, notBeforeMs: 0 };
  }

  #retryJoin(notBeforeMs: number): void {
    this.#state = { name: 'to-join', isFollowUp: false, isRetry: true, notBeforeMs };
  }

  #join(nowMs: number): void {
    if (!this.#terms.cooperative) this.#holdings.giveUp();
    const request: Join<Id, Partition> = {
      type: 'join',
      sentMs: nowMs,
      memberId: this.#memberId,
      owned: this.#holdings.owned,
      generation: this.#generation,
      cause: this.#round.cause,
    };
    this.#nextCause = undefined;
    this.#state = { name: 'joining', request };
    this.#outbox.push(request);
  }

  #heartbeat(nowMs: number): void {
    const { heartbeatMs } = this.#terms;
    const isStalled = nowMs - (this.#unansweredSinceMs ?? nowMs) >= heartbeatMs;
    this.#unansweredSinceMs ??= nowMs;
    this.#heartbeatDueMs = nowMs + heartbeatMs;
    this.#outbox.push({
      type: 'heartbeat',
      sentMs: nowMs,
      memberId: this.#memberId as Id,
      generation: this.#generation,
      isStalled,
    });
  }

  #onRoundFailed(failure: Failure, nowMs: number): void {
    if (failure === 'unreachable') this.#retryJoin(nowMs + RETRY_MS);
    else if (failure === 'REBALANCE_IN_PROGRESS') this.#retryJoin(nowMs);
    else this.#onRefused(failure, nowMs);
  }

  #onRefused(failure: Failure, nowMs: number): void {
    if (failure === 'UNKNOWN_MEMBER_ID') this.#memberId = undefined;
    this.#drop(this.#tenure.sessionMayHaveEnded(nowMs) ? 'session-timeout' : 'unknown', nowMs);
  }

  #leave(cause: Cause): void {
    if (this.#terms.isStatic || this.#memberId === undefined) return;
    this.#outbox.push({ type: 'leave', memberId: this.#memberId, cause });
    this.#memberId = undefined;
  }

  #drop(cause: Cause, nowMs: number): void {
    if (this.#holdings.granted) {
      this.#outbox.push({ type: 'dropped', cause });
      this.#round = { cause, startedMs: nowMs };
    }
    this.#holdings.giveUp();
    this.#generation = NO_GENERATION;
    this.#unansweredSinceMs = undefined;
    this.#retryJoin(nowMs);
  }
}
