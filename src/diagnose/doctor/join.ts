import { type FindingCode, gravestFirst, type Problem } from '../../advice/finding.ts';
import { type Settings, workLimitOf } from '../../profiles/settings.ts';
import type { LogProblem } from '../logs/findings.ts';

export interface Clue {
  from: 'live' | 'logs' | 'settings';
  problem: Problem;
  /** For a problem of the logs. */
  logged?: LogProblem;
}

const SLOW_WORK: FindingCode[] = ['slow-batch', 'slow-batch-loop', 'thrown-out'];
/** How slow work looks for a client that cannot heartbeat through it. */
const LOST_SESSIONS: FindingCode[] = ['missed-heartbeats', 'missed-heartbeats-loop', 'crash-loop', 'common-cause'];
const GRAVE_SYMPTOMS: FindingCode[] = ['thrown-out', 'crash-loop', 'held-up-rebalance', 'rebalance-storm'];
/** From outside, any trouble with members looks like one of these. */
const SYMPTOMS: FindingCode[] = [...GRAVE_SYMPTOMS, 'rolling-deploy', 'rebalancing'];
const NO_PROGRESS: FindingCode[] = ['no-members', 'stalled', 'window-too-short'];
const STOPS_PROGRESS: FindingCode[] = [
  'slow-batch',
  'slow-batch-loop',
  'missed-heartbeats-loop',
  'consumer-stopped',
  'never-rejoined',
];
const NO_CAUSE: FindingCode[] = ['harmless-rebalance', 'rolling-deploy', 'shared-group-id'];

export function mayBeSlowWork({ code }: Problem, settings: Settings | undefined): boolean {
  const sessionLimits = settings && workLimitOf(settings)?.key === 'session.timeout.ms';
  return SLOW_WORK.includes(code) || Boolean(sessionLimits && LOST_SESSIONS.includes(code));
}

/** Whether `cause` is the more exact account of what `clue` shows. No chain of these leads back to its start. */
function accountsFor(cause: Clue, clue: Clue, settings: Settings | undefined): boolean {
  const [{ code }, seen] = [cause.problem, clue.problem.code];
  if (cause.from === 'settings') {
    const isLoop = code === 'slow-batch-loop' || code === 'fetch-outlasts-session';
    const follows =
      clue.from === 'live'
        ? [...GRAVE_SYMPTOMS, ...NO_PROGRESS].includes(seen)
        : seen === 'rebalance-storm' || seen === 'held-up-rebalance';
    return isLoop && clue.from !== 'settings' && (follows || mayBeSlowWork(clue.problem, settings));
  }
  if (cause.from === 'live') return clue.from === 'logs' && seen === 'harmless-rebalance' && SYMPTOMS.includes(code);
  if (clue.from === 'logs')
    return (
      code.endsWith('-loop') &&
      (seen === 'common-cause' || (seen === 'held-up-rebalance' && code === 'slow-batch-loop'))
    );
  if (clue.from === 'settings') return seen === 'batch-near-limit' && SLOW_WORK.includes(code);
  if (NO_CAUSE.includes(code)) return code === seen;
  return SYMPTOMS.includes(seen) || (NO_PROGRESS.includes(seen) && STOPS_PROGRESS.includes(code));
}

const firstSentence = (text: string): string => text.replace(/(?<=\.) [A-Z].*/s, '');

/** One clue for each problem. Each takes in what those that it accounts for have seen, and their lines. */
export function joinClues(clues: Clue[], settings: Settings | undefined): Clue[] {
  const causeOf = (clue: Clue): Clue => {
    const cause = clues.find((each) => each !== clue && accountsFor(each, clue, settings));
    return cause ? causeOf(cause) : clue;
  };
  return clues
    .filter((clue) => causeOf(clue) === clue)
    .map((cause) => {
      // That members failed at one moment adds nothing to a loop that they are all in.
      const shown = clues
        .filter((clue) => clue !== cause && causeOf(clue) === cause)
        .map(({ problem }) => problem)
        .filter(({ code }) => code !== 'common-cause' || !cause.problem.code.endsWith('-loop'));
      const all = [cause.problem, ...shown];
      const told = shown.filter(({ severity }) => severity !== 'info').map(({ message }) => firstSentence(message));
      const evidence = [
        ...new Map(all.flatMap((each) => each.evidence ?? []).map((at) => [`${at.file}:${at.line}`, at])).values(),
      ];
      const [{ severity }] = gravestFirst(all);
      const message = [cause.problem.message, ...told].join(' ');
      return { ...cause, problem: { ...cause.problem, severity, message, ...(evidence.length > 0 && { evidence }) } };
    });
}
