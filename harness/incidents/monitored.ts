import { runToEnd } from '../../src/algorithms/steps.ts';
import type { FindingEvent } from '../../src/diagnose/monitor/incidents.ts';
import { Monitor } from '../../src/diagnose/monitor/monitor.ts';
import { type Recorded, replay } from './recording.ts';

export const MONITOR_INTERVAL_MS = 10_000;

/** What monitor prints for one group over a whole recording. */
export function monitorOn(recorded: Recorded, id: string): FindingEvent[] {
  const monitor = new Monitor({ intervalMs: MONITOR_INTERVAL_MS, timeoutMs: 0 }, 0);
  const events: FindingEvent[] = [];
  for (const timeline of replay(recorded, id))
    events.push(...runToEnd(monitor.onPoll([timeline], [], () => timeline.nowMs)));
  return events;
}
