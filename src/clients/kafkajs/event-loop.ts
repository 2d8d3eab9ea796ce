import type { performance as nodePerformance } from 'node:perf_hooks';
import { within } from '../within.ts';
import type { Driver } from './driver.ts';

const TURN_EVERY_MS = 10;
/** Handlers that keep the event loop this long would make a rebalance crawl, since each of its steps needs a turn. */
const BLOCKED_MS = 100;

/** How long the event loop has been busy in all. The fake timers of test runners do not tell. */
const activeMs = (): number =>
  (performance as unknown as Partial<typeof nodePerformance>).eventLoopUtilization?.()?.active ?? 0;

/**
 * Returns what to call between two records. A handler that does no I/O never gives the event loop a turn, and KafkaJS
 * alone gets one only by waiting for its own heartbeat. Background heartbeats need those turns too.
 */
export function turnGiver(driver: Driver): () => Promise<void> | undefined {
  let last = { atMs: performance.now(), activeMs: activeMs() };

  async function giveTurn(sinceMs: number): Promise<void> {
    const blockedMs = Math.min(sinceMs, activeMs() - last.activeMs);
    if (blockedMs >= BLOCKED_MS) {
      driver.pump();
      await within(
        blockedMs,
        driver.until(() => !driver.membership.awaitsAnswer),
      );
    }
    // Commits that are not awaited pile up in front of the heartbeats. In KafkaJS alone, too, the handlers then wait.
    const isOnTime = (): boolean => !driver.membership.isHeartbeatLate(performance.now());
    if (!isOnTime()) await within(driver.config.heartbeatMs, driver.until(isOnTime));
    await new Promise((resolve) => setImmediate(resolve));
    last = { atMs: performance.now(), activeMs: activeMs() };
  }

  return () => {
    const sinceMs = performance.now() - last.atMs;
    return sinceMs < TURN_EVERY_MS ? undefined : giveTurn(sinceMs);
  };
}
