/** The errors by which a coordinator says that a member's partitions are no longer its own. */
export const DROPPED = ['UNKNOWN_MEMBER_ID', 'ILLEGAL_GENERATION', 'FENCED_INSTANCE_ID'];

/**
 * How long a member may count on its partitions being its own. The coordinator gives them away no sooner than one
 * session after it last heard from the member, or, while it holds the member's JoinGroup, than the rebalance timeout.
 */
export class Lease {
  #sessionMs = 0;
  #cooperative = false;
  #heardUntilMs = -Infinity;
  #joiningUntilMs = -Infinity;

  get ended(): boolean {
    return this.#heardUntilMs === -Infinity;
  }

  holdsAt(nowMs: number): boolean {
    return nowMs < Math.max(this.#heardUntilMs, this.#joiningUntilMs);
  }

  /** Under an eager strategy, to join is to give everything up. */
  joinSent(nowMs: number, sessionMs: number, rebalanceMs: number): void {
    this.#sessionMs = sessionMs;
    if (!this.#cooperative) this.end();
    else if (this.holdsAt(nowMs)) this.#joiningUntilMs = nowMs + rebalanceMs;
  }

  /** A join that lost its way proves nothing, so only the last heartbeat counts. */
  joinFailed(): void {
    this.#joiningUntilMs = -Infinity;
  }

  /** The coordinator restarts the session as it answers a SyncGroup. */
  assigned(nowMs: number, cooperative: boolean): void {
    this.#cooperative = cooperative;
    this.#heardUntilMs = nowMs + this.#sessionMs;
    this.#joiningUntilMs = -Infinity;
  }

  /** From when it was sent: a process that was frozen can find an old answer waiting. */
  heartbeatAnswered(sentMs: number): void {
    if (!this.ended) this.#heardUntilMs = Math.max(this.#heardUntilMs, sentMs + this.#sessionMs);
  }

  /** Only a new assignment starts it again. */
  end(): void {
    this.#heardUntilMs = -Infinity;
    this.#joiningUntilMs = -Infinity;
  }
}
