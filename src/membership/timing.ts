export interface Timing {
  sessionMs: number;
  /** How long the member may go without progress, and how long a rebalance waits for it. */
  limitMs: number;
  heartbeatMs: number;
}

/** KafkaJS does not show its `heartbeatInterval`. Its own calls bring a heartbeat forward, so a shorter one still counts. */
export function timingOf(sessionMs: number, rebalanceTimeoutMs: number): Timing {
  return { sessionMs, limitMs: Math.max(sessionMs, rebalanceTimeoutMs), heartbeatMs: Math.min(3000, sessionMs / 3) };
}
