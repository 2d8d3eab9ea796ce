import { setTimeout as sleep } from 'node:timers/promises';
import type { Problem } from '../advice/finding.ts';
import { canHaveHistory } from '../diagnose/timeline/description.ts';
import type { GroupTimeline } from '../diagnose/timeline/group-timeline.ts';
import type { GroupSelection } from '../sources/group-selection.ts';
import { TopicsDenied } from '../sources/live/coordinators.ts';
import type { LiveGroups } from '../sources/live/live-groups.ts';
import { SECOND_POLL_MS } from '../sources/live/past-traffic.ts';
import type { Survey, SurveyOptions } from '../sources/live/survey.ts';
import { formatDuration } from '../text/duration.ts';
import { KafkaRebalanceError } from '../text/error.ts';
import { gapsIn } from './gaps.ts';

export interface Watch extends SurveyOptions {
  /** Watch for this long, whatever the history tells. */
  sampleMs: number | undefined;
  /** The longest that it watches otherwise. */
  mostMs: number;
  /** How much longer a watch could take to settle a group. Undefined if it is settled. */
  waitOf(timeline: GroupTimeline): number | undefined;
  onProgress?: ((describe: () => string) => void) | undefined;
  signal?: AbortSignal | undefined;
}

export interface Watched {
  timelines: GroupTimeline[];
  staleAfterMs: number;
  gaps: Problem[];
}

const LEAST_MS_BETWEEN_POLLS = 250;
const MOST_POLLS = 120;
/** More groups than this are polled less often, and one that is unsettled does not hold up the rest for long. */
const FEW_GROUPS = 10;
const FLEET_WAIT_MS = 8000;
const LEAST_STALE_MS = 10_000;

interface Plan {
  /** The watch lasts for all of `mostMs`, and does not end once the groups are settled. */
  isFixed: boolean;
  mostMs: number;
  everyMs: number;
}

const lacksPast = ({ history }: Survey, { id, historyFromMs }: GroupTimeline): boolean =>
  historyFromMs === undefined || Boolean(history?.dropped.has(id));

/** A group that should have a history and has none gets the whole watch, as it would if it were alone. */
function planOf(survey: Survey, watch: Watch): Plan {
  const isFixed =
    watch.sampleMs !== undefined ||
    [...survey.timelines.values()].some(
      (each) => each.polls > 0 && canHaveHistory(each.description) && lacksPast(survey, each),
    );
  const isFleet = survey.timelines.size > FEW_GROUPS;
  const mostMs = watch.sampleMs ?? Math.min(watch.mostMs, isFleet && !isFixed ? FLEET_WAIT_MS : Infinity);
  const everyMs = Math.max(
    isFixed ? LEAST_MS_BETWEEN_POLLS : SECOND_POLL_MS,
    (mostMs / MOST_POLLS) * (isFleet && isFixed ? 4 : 1),
  );
  return { isFixed, mostMs, everyMs };
}

/** Reads the selected groups' history, and goes on polling for as long as that cannot answer. */
export async function watchGroups(groups: LiveGroups, selection: GroupSelection, watch: Watch): Promise<Watched> {
  const survey = groups.newSurvey({ ...watch, sinceMs: Math.max(watch.sinceMs, 2 * (watch.sampleMs ?? 0)) });
  await groups.requireNamed(selection);
  survey.follow(selection.named);
  const listed = selection.needsListing ? await groups.followListed(survey, selection) : undefined;
  if (survey.timelines.size === 0) return { timelines: [], staleAfterMs: 0, gaps: gapsIn(undefined, listed) };
  await groups.poll(survey);

  const isFleet = survey.timelines.size > FEW_GROUPS;
  const startedMs = Date.now();
  let [plan, open, lastMs] = [planOf(survey, watch), [...survey.timelines.keys()], startedMs];
  const isDue = (): boolean => {
    const endMs = startedMs + plan.mostMs;
    if (survey.polls < 2) return Date.now() < endMs + plan.everyMs;
    // A timeline that a late history has begun anew needs its second poll too.
    if ([...survey.timelines].some(([id, { polls }]) => polls === 1 && !survey.faults.has(id))) return true;
    return lastMs < endMs && (plan.isFixed || open.length > 0);
  };
  while (isDue()) {
    const [{ everyMs }, endMs] = [plan, startedMs + plan.mostMs];
    const dueMs = lastMs + 1.5 * everyMs > endMs ? Math.max(endMs, lastMs + LEAST_MS_BETWEEN_POLLS) : lastMs + everyMs;
    await sleep(Math.max(0, dueMs - Date.now()), undefined, { signal: watch.signal });
    lastMs = Math.max(dueMs, Date.now());
    // Each group notes a poll that fails, and the next may succeed.
    await groups
      .poll(survey)
      .catch((error) => (error instanceof KafkaRebalanceError ? undefined : Promise.reject(error)));
    await groups.readFurtherBack(survey);
    plan = planOf(survey, watch);
    const { isFixed, mostMs } = plan;
    watch.onProgress?.(
      () =>
        `Watching: ${Math.round(Math.min(mostMs, Date.now() - startedMs) / 1000)}s of ${isFixed ? '' : 'at most '}${formatDuration(mostMs)}`,
    );
    if (isFixed) continue;
    open = open.filter((id) => {
      const timeline = survey.timelines.get(id) as GroupTimeline;
      const fault = survey.faults.get(id);
      if (fault) return groups.mayPass(fault) && !isFleet;
      return timeline.polls < 2 || (watch.waitOf(timeline) ?? Infinity) <= startedMs + mostMs - Date.now();
    });
  }
  const timelines = [...survey.timelines.values()];
  const [fault] = survey.faults.values();
  if (
    !selection.needsListing &&
    timelines.length === 1 &&
    timelines[0].polls < 2 &&
    fault &&
    !(fault instanceof TopicsDenied)
  )
    throw fault;
  const staleAfterMs = Math.max(LEAST_STALE_MS, (Date.now() - startedMs) / 2);
  return { timelines, staleAfterMs, gaps: gapsIn(survey, listed, [], [...(survey.history?.dropped ?? [])]) };
}
