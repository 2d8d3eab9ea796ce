import { setTimeout as sleep } from 'node:timers/promises';
import { about, type Problem } from '../advice/finding.ts';
import { act } from '../advice/remedy.ts';
import { groupBy } from '../algorithms/group-by.ts';
import { canHaveHistory } from '../diagnose/timeline/description.ts';
import type { GroupTimeline } from '../diagnose/timeline/group-timeline.ts';
import type { GroupSelection } from '../sources/group-selection.ts';
import { TopicsDenied } from '../sources/live/coordinators.ts';
import type { Listed, LiveGroups } from '../sources/live/live-groups.ts';
import { SECOND_POLL_MS } from '../sources/live/past-traffic.ts';
import type { Survey, SurveyOptions } from '../sources/live/survey.ts';
import { formatDuration } from '../text/duration.ts';
import { KafkaRebalanceError } from '../text/error.ts';
import { count, listSome, plural, quote } from '../text/words.ts';
import { Progress } from './progress.ts';

export interface Watch extends SurveyOptions {
  /** Watch for this long, whatever the history tells. */
  sampleMs: number | undefined;
  /** The longest that it watches otherwise. */
  mostMs: number;
  /** How much longer a watch could take to settle a group. Undefined if it is settled. */
  waitOf(timeline: GroupTimeline): number | undefined;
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
  const [progress, startedMs] = [new Progress(), Date.now()];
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
    await sleep(Math.max(0, dueMs - Date.now()));
    lastMs = Math.max(dueMs, Date.now());
    // Each group notes a poll that fails, and the next may succeed.
    await groups
      .poll(survey)
      .catch((error) => (error instanceof KafkaRebalanceError ? undefined : Promise.reject(error)));
    await groups.readFurtherBack(survey);
    plan = planOf(survey, watch);
    const { isFixed, mostMs } = plan;
    progress.show(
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
  progress.clear();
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

const remark = (message: string, fix?: string): Problem => ({
  code: 'missing-evidence',
  severity: 'info',
  subject: about('input'),
  message,
  remedies: fix === undefined ? [] : [act(fix)],
});

const ADDS = "doctor could then read each group's past commits, members and timeouts, and would not have to wait.";

/** What was not seen of the cluster, each said once. */
export function gapsIn(
  survey: Survey | undefined,
  { gaps = [], otherTypes = [] }: Partial<Listed> = {},
  missing: string[] = [],
  contradicted: string[] = survey?.history?.contradicted ?? [],
): Problem[] {
  const { gap, isCutShort } = survey?.history ?? {};
  const types = [...groupBy(otherTypes, String)].map(([type, { length }]) => `${count(length)} of type ${type}`);
  const problems: (Problem | false | undefined)[] = [
    gaps.length > 0 && {
      ...remark(`Groups may be missing: ${gaps.join('; ')}.`, 'Bring that broker back, and run this again.'),
      code: 'not-seen',
      severity: 'warning',
    },
    missing.length > 0 && {
      ...remark(
        `The cluster has no group ${listSome(missing.map(quote), 3)} that this login may see.`,
        'Check the id, and the Describe permission on it.',
      ),
      code: 'not-seen',
      severity: 'warning',
    },
    gap?.kind === 'denied' &&
      remark(
        'This login may not read the history in __consumer_offsets.',
        `Give it the Read permission on that topic. ${ADDS}`,
      ),
    gap?.kind === 'hidden' &&
      remark(
        'This cluster does not show __consumer_offsets, so it has no history to read.',
        'monitor builds a history of its own.',
      ),
    gap?.kind === 'failed' &&
      remark(
        `The history of some groups could not be read: ${gap.why}.`,
        'Run this again once that broker has recovered.',
      ),
    gap?.kind === 'throttled' &&
      remark(
        'The history of some groups could not be read in time, because a quota throttles the fetches.',
        'Raise consumer_byte_rate for this login, or for the client id kafka-rebalance.',
      ),
    contradicted.length > 0 &&
      remark(
        `The history of ${listSome(contradicted.map(quote), 3)} is not used, because the records in __consumer_offsets do not lead to the members and offsets that the coordinator shows. That can follow a long pause of the broker, and is usual on Redpanda.`,
        'monitor builds a history of its own.',
      ),
    isCutShort &&
      remark(
        '__consumer_offsets is too large to read for the whole time that was asked for. The output for each group says how much history was read.',
        'Check fewer groups at a time, so that more is read for each. If this login has a fetch quota, raise it.',
      ),
    types.length > 0 &&
      remark(
        `${plural(otherTypes.length, 'group')} ${otherTypes.length > 1 ? 'read no partitions and were' : 'reads no partitions and was'} left out: ${types.join(', ')}.`,
      ),
  ];
  return problems.filter((each): each is Problem => Boolean(each));
}
