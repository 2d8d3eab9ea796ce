import { batchOf } from '../../advice/changes.ts';
import { hasTrait } from '../../advice/codes.ts';
import { about, type Problem } from '../../advice/finding.ts';
import { stated } from '../../advice/refusals.ts';
import { act, slowWorkRemedies } from '../../advice/remedy.ts';
import { mostOf } from '../../algorithms/aggregates.ts';
import type { Snapshot } from '../../group/snapshot.ts';
import { findProfile } from '../../profiles/clients.ts';
import { frameworkOf } from '../../profiles/java-frameworks.ts';
import type { Profile } from '../../profiles/profile.ts';
import { type Settings, usesNewProtocol, withValues, workLimitOf } from '../../profiles/settings.ts';
import { formatDuration } from '../../text/duration.ts';
import { workMsOf } from '../catalogue/members.ts';
import type { Observation } from '../catalogue/observation.ts';
import type { LoggedDeparture } from '../logs/logged-rebalance.ts';
import { slowestWorkMs, soonestTimeoutMs } from '../logs/pace.ts';
import { consumersOf } from '../snapshot/inspect.ts';
import type { GroupTimeline } from '../timeline/group-timeline.ts';
import type { GroupInput } from './input.ts';
import { type Account, mayBeSlowWork } from './join.ts';

const slowDepartures = ({ logged }: GroupInput, settings: Settings): LoggedDeparture[] =>
  logged.flatMap(({ problem, departures }) => (mayBeSlowWork({ problem }, settings) ? departures : []));

/** Numbers from settings that the broker or the logs contradict would be wrong. */
export function settingsNotInForce(one: GroupInput, settings: Settings): Problem | undefined {
  const contradiction = timeoutInHistory(one, settings) ?? timeoutInLogs(one, settings);
  if (!contradiction) return undefined;
  return {
    code: 'settings-not-in-force',
    severity: 'warning',
    subject: about('group', one.group),
    message: `${contradiction}. The member did not run with these settings, so the diagnosis does not use them.`,
    remedies: [
      act(
        'Look for what overrides them, or give the settings that were deployed at that time. A Java consumer logs its effective settings when it starts.',
      ),
    ],
  };
}

function timeoutInHistory({ timeline }: GroupInput, settings: Settings): string | undefined {
  const limit = workLimitOf(settings);
  if (!limit || settings.unknown.has(limit.key) || settings.profile.workLimit?.isNotSent) return undefined;
  const real = (timeline?.members.latest ?? []).flatMap(
    (member) => (limit.key === 'session.timeout.ms' ? member.sessionTimeoutMs : member.rebalanceTimeoutMs) ?? [],
  );
  if (real.length === 0 || real.includes(limit.ms) || real.includes(settings.values[limit.key])) return undefined;
  return `A member joined with a timeout of ${formatDuration(real[0])}, but ${stated(settings, limit.key)}`;
}

function timeoutInLogs(one: GroupInput, settings: Settings): string | undefined {
  const limit = workLimitOf(settings);
  const cause = limit?.key === 'session.timeout.ms' ? 'session-timeout' : 'poll-timeout';
  const departures = slowDepartures(one, settings).filter((each) => each.cause === cause);
  const soonestMs = soonestTimeoutMs(
    one.groupLogs.flatMap(({ events }) => events),
    departures,
  );
  if (!limit || settings.unknown.has(limit.key) || soonestMs >= limit.ms / 2) return undefined;
  return `In the logs a member timed out ${formatDuration(soonestMs)} after it joined, but ${stated(settings, limit.key)}`;
}

/** A member that is removed from the group for slow work comes back when that work is done. */
export function estimateRecordMs(one: GroupInput, seenLive: Observation[], settings: Settings): number | undefined {
  const limit = workLimitOf(settings);
  if (!limit || settings.unknown.has(limit.key) || settings.unknown.has('max.poll.records')) return undefined;
  const departures = slowDepartures(one, settings);
  const events = one.groupLogs.flatMap((log) => log.events);
  const workMs = mostOf(
    [
      departures.length > 0 ? slowestWorkMs(events, departures, limit.ms) : undefined,
      ...seenLive.map((each) => (hasTrait(each, 'slow-work') ? (workMsOf(each) ?? limit.ms) : undefined)),
    ],
    (ms) => ms,
  );
  return workMs && workMs / batchOf(settings);
}

/** The problem with its fixes for slow work in numbers. */
export function withNumbers({ problem, live }: Account, recordMs: number, isEstimate: boolean): Problem {
  if (problem.severity === 'info') return problem;
  const lead =
    hasTrait(problem, 'slow-work') && !hasTrait(problem, 'symptom') ? 'Each' : 'If slow processing is the cause, each';
  const isTold = !isEstimate || (live !== undefined && hasTrait(live, 'slow-work'));
  const pace = isTold
    ? ''
    : ` ${lead} record takes at least ${formatDuration(recordMs)}, judging by how long the members took to rejoin.`;
  const kept =
    live?.code === 'stalled' ? problem.remedies.filter(({ kind }) => kind === 'act' || kind === 'dead-letter') : [];
  return { ...problem, message: problem.message + pace, remedies: [...slowWorkRemedies(recordMs), ...kept] };
}

/** The consumers that a finding can be about where no settings were given, with the timeouts that the members joined with. */
export function candidatesFor(
  { members, live }: Account,
  snapshot: Partial<Snapshot>,
  timeline: GroupTimeline | undefined,
  named: Profile | undefined,
): Settings[] {
  const lifetimes = timeline?.members.lifetimes ?? [];
  const member = lifetimes.findLast(({ id }) => members.some((each) => each.id === id)) ?? lifetimes.at(-1);
  const hasLimit = live?.departures?.some(({ cause }) => cause === 'slow-work');
  const known = named ?? frameworkOf(member?.clientId ?? '') ?? findProfile(snapshot.client);
  const all = consumersOf(snapshot, known);
  // Of a client that is not known, the timeout that it reached leaves those that take Kafka's own keys.
  const fitting = all.filter(
    ({ profile }) => known || !hasLimit || (profile.keyStyle === 'properties' && profile.workLimit?.factor === 1),
  );
  return fitting.map((settings) => {
    const { sessionTimeoutMs, rebalanceTimeoutMs } = member ?? {};
    return withValues(settings, {
      ...(sessionTimeoutMs && !usesNewProtocol(settings) && { 'session.timeout.ms': sessionTimeoutMs }),
      ...(rebalanceTimeoutMs &&
        !settings.profile.workLimit?.isNotSent && {
          'max.poll.interval.ms': rebalanceTimeoutMs / (settings.profile.workLimit?.factor ?? 1),
        }),
    });
  });
}
