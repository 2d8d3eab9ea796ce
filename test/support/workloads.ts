import { START_MS } from '../../harness/workloads/play.ts';

export { DAY, HOUR, MINUTE } from '../../harness/workloads/generate.ts';

/** One member reads 10 records a second on one partition, can handle 100, and commits every 5 s. */
export const STEADY = { partitions: 1, members: 1, traffic: () => 10, speed: 100, commits: { everySeconds: 5 } };

/** Records at random times, that far apart on average. */
export const everyRecord = (seconds, random) => () => Number(random() < 1 / seconds);

/** A script that acts in that second. */
export const at = (second, act) => (now, controls) => now === second && act(controls);

/** Its warnings and errors. */
export const alarmsOf = ({ findings }) =>
  findings.flatMap(({ severity, code }) => (severity === 'info' ? [] : `${severity} ${code}`));

/** Adds a commit that the workload does not make, and moves the later ones by as much. */
export function withCommitMovedBy(played, second, records) {
  const atMs = START_MS + 1000 * second;
  const place = played.history.findLastIndex((each) => each.atMs <= atMs) + 1;
  const last = played.history.slice(0, place).findLast(({ type }) => type === 'commit');
  const moved = (each) => (each.type === 'commit' ? { ...each, offset: each.offset + records } : each);
  const later = [{ ...last, atMs }, ...played.history.slice(place)].map(moved);
  return { ...played, history: [...played.history.slice(0, place), ...later] };
}

/** Every member is a new consumer in the same process. */
export function inOneProcess(played) {
  for (const { description } of played.history) for (const member of description?.members ?? []) member.host = '/pod';
  return played;
}
