import { hasTrait } from '../../advice/codes.ts';
import { about, type Problem } from '../../advice/finding.ts';
import { act, askFor, GIVE_PROCESSING, type Remedy } from '../../advice/remedy.ts';
import { formatDuration } from '../../text/duration.ts';
import { THRESHOLDS } from '../thresholds.ts';
import type { GroupInput } from './input.ts';
import type { Account } from './join.ts';

/** A finding from the live group that names more than one cause. */
const isGuess = ({ problem, logged }: Account): boolean =>
  problem.severity !== 'info' &&
  !logged &&
  (hasTrait(problem, 'symptom', 'lost-session') || problem.code === 'stalled');

/** Names what was not given, where it could change the verdict. */
export function missingEvidence(
  { group, timeline, groupLogs, consumers }: GroupInput,
  accounts: Account[],
  hasPace: boolean,
): Problem[] {
  const isOpen = !timeline || accounts.some(isGuess);
  const maybeSlow =
    !timeline ||
    accounts.some(
      (each) => isGuess(each) && each.live?.departures && hasTrait(each.problem, 'slow-work', 'no-progress'),
    );
  const watchedMs =
    timeline?.polls && timeline.historyFromMs === undefined ? timeline.nowMs - timeline.fromMs : Infinity;
  const candidates: [isMissing: boolean, what: string, remedy: Remedy][] = [
    [
      !timeline,
      'the live group',
      askFor('live-group', 'Add --bootstrap-server to see whether the group keeps up now.'),
    ],
    [
      watchedMs < THRESHOLDS.recentMs,
      `the history before the last ${formatDuration(Math.round(watchedMs))}`,
      act(
        'Earlier restarts, rewinds and lost records were not seen. monitor or a longer --sample sees what happens only now and then.',
      ),
    ],
    [
      isOpen && groupLogs.length === 0,
      'logs',
      act("Add the broker's or a member's log, which says why members leave."),
    ],
    [
      maybeSlow && consumers.length === 0,
      "the consumer's settings",
      act("Add the consumer's settings, or a Java log from its start, to show which timeouts apply."),
    ],
    [maybeSlow && !hasPace, 'the time per record', GIVE_PROCESSING],
  ];
  const lacks = candidates.filter(([isMissing]) => isMissing);
  if (lacks.length === 0) return [];
  return [
    {
      code: 'missing-evidence',
      severity: 'info',
      subject: about('group', group),
      message: `This diagnosis was made without ${lacks
        .map(([, what]) => what)
        .join(', ')
        .replace(/, (?!.*, )/, ' or ')}.`,
      remedies: lacks.map(([, , remedy]) => remedy),
    },
  ];
}
