import { hasTrait } from '../../advice/codes.ts';
import { gravestFirst, type Problem, placeOf } from '../../advice/finding.ts';
import { type Settings, workLimitOf } from '../../profiles/settings.ts';
import type { Observation, Scope } from '../catalogue/observation.ts';
import type { LogProblem } from '../logs/findings.ts';
import { stableName } from '../logs/log-event.ts';
import { isRemoval } from '../members/departure.ts';

/** A problem as one source tells it, with what joining it to the others' takes. */
export interface Account extends Scope {
  source: 'live' | 'logs' | 'settings';
  problem: Problem;
  /** What it adds to the message of another problem that accounts for it. */
  summary: string;
  live?: Observation;
  logged?: LogProblem | undefined;
}

/** For a problem that names no member and no time. */
export const timeless = (source: Account['source'], problem: Problem): Account => ({
  source,
  problem,
  summary: problem.message,
  members: [],
  fromMs: undefined,
  toMs: undefined,
});

/** A log's times may be in any zone, and are read as UTC. */
export const ZONE_MS = 14 * 3_600_000;

export function mayBeSlowWork(
  { problem, live }: Pick<Account, 'problem' | 'live'>,
  settings: Settings | undefined,
): boolean {
  if (live?.code === 'stalled') return Boolean(live.departures?.some(isRemoval));
  const sessionLimits = settings && workLimitOf(settings)?.key === 'session.timeout.ms';
  return hasTrait(problem, 'slow-work') || Boolean(sessionLimits && hasTrait(problem, 'lost-session'));
}

/** The history gave the members' real timeouts, or the very record. */
const isExact = ({ live }: Account): boolean =>
  (live?.code === 'slow-batch-loop' && !live.isOver) ||
  (live?.code === 'stalled' && Boolean(live.isRecordCertain || live.departures?.every((each) => !isRemoval(each))));

/** How exact an account it is. Only a higher rank accounts for a lower, so no chain leads back to its start. */
function rankOf(account: Account): number {
  const { source, problem } = account;
  if (hasTrait(problem, 'foresees-slow-work', 'coincidence')) return 0;
  if (hasTrait(problem, 'harmless'))
    return source === 'logs' && problem.code === 'harmless-rebalance' ? 0 : source === 'live' ? 1 : 2;
  if (isExact(account)) return 9;
  if (source === 'settings') return hasTrait(problem, 'loop') ? 8 : 0;
  // Only the commits show whether a record is still unfinished.
  if (source === 'logs' && problem.code === 'stuck-key') return 2;
  if (source === 'logs') return hasTrait(problem, 'loop') && !hasTrait(problem, 'side-effect') ? 7 : 6;
  return 3;
}

const namesOf = ({ members }: Account): string[] => members.flatMap(({ id, clientId }) => [stableName(id), clientId]);

/** Settings hold for every member and at any time, and so does what names no member or no time. */
function agree(one: Account, other: Account): boolean {
  const slackMs = one.source === other.source ? 0 : ZONE_MS;
  const isApart =
    (one.toMs ?? Infinity) + slackMs < (other.fromMs ?? -Infinity) ||
    (other.toMs ?? Infinity) + slackMs < (one.fromMs ?? -Infinity);
  const [names, others] = [new Set(namesOf(one)), namesOf(other)];
  return !isApart && (names.size === 0 || others.length === 0 || others.some((name) => names.has(name)));
}

/** Whether a problem of the first kind brings about one of the second. */
function bringsAbout(cause: Account, effect: Account, settings: Settings | undefined): boolean {
  const [is, shows] = [cause.problem, effect.problem];
  if (is.code === shows.code) return cause.source !== effect.source;
  if (effect.source === 'settings')
    return hasTrait(is, 'slow-work') && hasTrait(shows, 'foresees-slow-work', 'slow-work');
  if (hasTrait(is, 'harmless')) return hasTrait(shows, 'harmless');
  if (hasTrait(is, 'unrelated') || (is.severity === 'info' && shows.severity !== 'info')) return false;
  if (cause.source === 'settings')
    return effect.source === 'live'
      ? hasTrait(shows, 'symptom', 'no-progress', 'slow-work')
      : hasTrait(shows, 'side-effect') || mayBeSlowWork(effect, settings);
  if (effect.source === 'logs') {
    if (isExact(cause)) return hasTrait(shows, 'slow-work', 'lost-session', 'symptom', 'stops-progress', 'harmless');
    if (cause.source === 'live') return hasTrait(is, 'symptom') && hasTrait(shows, 'harmless');
    return (
      hasTrait(is, 'loop') &&
      (hasTrait(shows, 'coincidence') || (hasTrait(is, 'slow-work') && shows.code === 'held-up-rebalance'))
    );
  }
  // Where a live group loops, its lag is unknown or unsettled for that reason. Where it stands still, no change of members is harmless.
  if (cause.source === 'live')
    return (
      shows.severity === 'info' &&
      (hasTrait(shows, 'no-progress', 'unread') ||
        (is.severity !== 'info' && hasTrait(is, 'no-progress') && hasTrait(shows, 'harmless')))
    );
  const stops = hasTrait(is, 'stops-progress');
  return hasTrait(shows, 'symptom', 'harmless') || (stops && hasTrait(shows, 'no-progress', 'slow-work'));
}

/** One account for each problem. Each takes in what those that it accounts for have seen, and their lines. */
export function joinAccounts(all: Account[], settings: Settings | undefined): Account[] {
  const causeOf = (effect: Account): Account => {
    const cause = all.find(
      (each) => rankOf(each) > rankOf(effect) && bringsAbout(each, effect, settings) && agree(each, effect),
    );
    return cause ? causeOf(cause) : effect;
  };
  return all
    .filter((each) => causeOf(each) === each)
    .map((cause) => {
      const effects = all.filter(
        (each) => each !== cause && causeOf(each) === cause && !hasTrait(each.problem, 'coincidence'),
      );
      const problems = [cause, ...effects].map(({ problem }) => problem);
      const told = effects.filter(({ problem }) => problem.severity !== 'info' && problem.code !== cause.problem.code);
      const evidence = [
        ...new Map(problems.flatMap((each) => each.evidence ?? []).map((at) => [placeOf(at), at])).values(),
      ];
      const { from, to } = problems.find((each) => each.from) ?? {};
      const { partitions } = problems.find((each) => each.partitions) ?? {};
      const { topic, partition, offset } = problems.find((each) => each.topic) ?? {};
      const problem = {
        ...cause.problem,
        severity: gravestFirst(problems)[0].severity,
        message: [cause.problem.message, ...told.map(({ summary }) => summary)].join(' '),
        ...{ from, to, topic, partition, offset },
        ...(partitions && { partitions }),
        ...(evidence.length > 0 && { evidence }),
      };
      return { ...cause, problem, logged: cause.logged ?? effects.find(({ logged }) => logged)?.logged };
    });
}
