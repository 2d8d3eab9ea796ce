import { batchOf } from '../../advice/changes.ts';
import { about, type Problem } from '../../advice/finding.ts';
import { stated } from '../../advice/refusals.ts';
import { act, slowWorkRemedies } from '../../advice/remedy.ts';
import { type Settings, workLimitOf } from '../../profiles/settings.ts';
import { formatDuration } from '../../text/duration.ts';
import type { Departure } from '../logs/episode.ts';
import { slowestWorkMs, soonestTimeoutMs } from '../logs/pace.ts';
import type { Case } from './cases.ts';
import { mayBeSlowWork } from './join.ts';

const slowDepartures = ({ logged }: Case, settings: Settings): Departure[] =>
  logged.flatMap(({ problem, departures }) => (mayBeSlowWork(problem, settings) ? departures : []));

/** Numbers from settings that the logs contradict would be wrong. */
export function settingsNotInForce(one: Case, settings: Settings): Problem | undefined {
  const limit = workLimitOf(settings);
  const cause = limit?.key === 'session.timeout.ms' ? 'session-timeout' : 'poll-timeout';
  const departures = slowDepartures(one, settings).filter((each) => each.cause === cause);
  const soonestMs = soonestTimeoutMs(
    one.stories.flatMap(({ signs }) => signs),
    departures,
  );
  if (!limit || settings.unknown.has(limit.key) || soonestMs >= limit.ms / 2) return undefined;
  return {
    code: 'settings-not-in-force',
    severity: 'warning',
    subject: about('group', one.group),
    message: `In the logs a member timed out ${formatDuration(soonestMs)} after it joined, but ${stated(settings, limit.key)}. So these are not the settings that it ran with, and the logs are judged without them.`,
    remedies: [
      act(
        'Look for what overrides them, or give the settings of that time. A Java log from the start has the true ones.',
      ),
    ],
  };
}

/** A member that is thrown out for slow work comes back when that work is done. `absenceMs` is what a window saw of that. */
export function estimateRecordMs(one: Case, absenceMs: number | undefined, settings: Settings): number | undefined {
  const limit = workLimitOf(settings);
  if (!limit || settings.unknown.has(limit.key) || settings.unknown.has('max.poll.records')) return undefined;
  const departures = slowDepartures(one, settings);
  const workMs =
    departures.length > 0
      ? slowestWorkMs(
          one.stories.flatMap(({ signs }) => signs),
          departures,
          limit.ms,
        )
      : absenceMs === undefined
        ? undefined
        : limit.ms + absenceMs;
  return workMs && workMs / batchOf(settings);
}

export function withNumbers(problem: Problem, recordMs: number): Problem {
  const lead = problem.code.startsWith('slow-batch') ? 'By' : 'If slow work is the cause, then by';
  return {
    ...problem,
    message: `${problem.message} ${lead} how long members stayed out, a record takes ${formatDuration(recordMs)} or more.`,
    remedies: slowWorkRemedies(recordMs),
  };
}
