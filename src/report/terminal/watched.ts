import type { WatchedRebalance } from '../../diagnose/timeline/rebalance-watcher.ts';
import { describeCause } from '../../group/rebalance.ts';
import { formatDuration } from '../../text/duration.ts';
import { listSome, plural } from '../../text/words.ts';
import { wrap } from './text.ts';

export function showWatched({
  at,
  cause,
  member,
  durationMs,
  joined,
  left,
  moved,
  moves,
  members,
}: WatchedRebalance): string[] {
  const why =
    cause === 'unknown' && member
      ? 'a member left; run doctor to see whether it closed, timed out or exceeded max.poll.interval.ms'
      : describeCause(cause, member);
  const took =
    durationMs === null
      ? 'The broker could not be reached for part of it.'
      : `It took at most ${formatDuration(durationMs)}.`;
  const names = moves.filter(({ from }) => from !== null).map(({ topic, partition }) => `${topic}-${partition}`);
  const details = [
    ...(joined.some((id) => id !== member) ? [`Joined: ${listSome(joined, 3)}`] : []),
    ...(left.length > 0 ? [`Left: ${listSome(left, 3)}`] : []),
    moved > 0 ? `Moved ${plural(moved, 'partition')}: ${listSome(names, 8)}` : 'Nothing moved.',
    `${took} The group has ${plural(members, 'member')}.`,
  ];
  return [
    ...wrap(`${cause}: ${why}`, `${at.slice(0, 19)}Z `, '  '),
    ...details.flatMap((line) => wrap(line, '  ', '    ')),
  ];
}
