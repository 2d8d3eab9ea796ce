import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import type { FindingEvent } from '../diagnose/monitor/incidents.ts';
import type { Monitor } from '../diagnose/monitor/monitor.ts';
import { gapsIn } from '../library/gaps.ts';
import type { GroupSelection } from '../sources/group-selection.ts';
import type { LiveGroups } from '../sources/live/live-groups.ts';
import { SECOND_POLL_MS } from '../sources/live/past-traffic.ts';
import type { SurveyOptions } from '../sources/live/survey.ts';
import { KafkaRebalanceError } from '../text/error.ts';

export interface Following extends SurveyOptions {
  selection: GroupSelection;
  /** The groups that were asked for by their id, and that no other cluster can have. */
  expected(): string[];
  intervalMs: number;
  /** After each poll, also one that failed. */
  onPoll(events: FindingEvent[]): void;
  note(text: string): void;
  onFault(error: unknown): void;
}

/** Their longer histories are in memory together. */
const LATE_GROUPS_PER_POLL = 100;
const OWN_FAULT = 'a fault in the program, which it has reported on its standard error.';

/** Polls one cluster for ever. No failure ends that, since other clusters depend on the process. */
export async function follow(groups: LiveGroups, monitor: Monitor, following: Following): Promise<never> {
  const { selection, intervalMs, note } = following;
  const survey = groups.newSurvey(following);
  let reading: Promise<void> | undefined;
  let firstListed: string[] | undefined;
  for (let failure: string | undefined; ; ) {
    const startedMs = Date.now();
    let events: FindingEvent[] = [];
    try {
      await groups.logIn();
      const listed = await groups.followListed(survey, selection);
      firstListed ??= [...survey.timelines.keys()];
      await groups.poll(survey);
      // A longer history can clear a group, so the verdicts wait for it, but only for one interval. It is then read beside the polls.
      if (!reading) {
        reading = groups
          .readFurtherBack(survey, LATE_GROUPS_PER_POLL)
          .catch(following.onFault)
          .finally(() => {
            reading = undefined;
          });
        await Promise.race([reading, sleep(intervalMs)]);
      }
      const missing = following.expected().filter((id) => !survey.timelines.has(id));
      // Until its second poll a timeline lacks its past traffic, and would show every old record as new.
      if (survey.polls > 1) {
        const isWhole = monitor.hasJudgedAll || (!reading && survey.hasRead(firstListed));
        const timelines = [...survey.timelines.values()];
        events = await whileServing(monitor.onPoll(timelines, gapsIn(survey, listed, missing), Date.now, isWhole));
      }
      if (failure !== undefined) note('The cluster can be reached again.');
      failure = undefined;
    } catch (error) {
      const message = error instanceof KafkaRebalanceError ? error.message : OWN_FAULT;
      if (message === OWN_FAULT) following.onFault(error);
      else if (failure !== message) note(`Still trying: ${message}`);
      failure = message;
      events = monitor.onFailure(failure, Date.now());
    }
    following.onPoll(events);
    const waitMs = survey.polls === 1 && failure === undefined ? SECOND_POLL_MS : startedMs + intervalMs - Date.now();
    await sleep(Math.max(SECOND_POLL_MS, waitMs));
  }
}

/** Lets a scrape in between the steps, which for a thousand groups take a good part of a second. */
async function whileServing<Result>(steps: Generator<void, Result>): Promise<Result> {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
    await setImmediate();
  }
}
