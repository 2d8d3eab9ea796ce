import { advise } from '../../advice/advise.ts';
import { about, type Problem } from '../../advice/finding.ts';
import { act } from '../../advice/remedy.ts';
import { formatDuration } from '../../text/duration.ts';
import { type Diagnosis, diagnoseInSteps } from '../doctor/doctor.ts';
import { type DoctorInput, NO_FILES } from '../doctor/input.ts';
import type { GroupTimeline } from '../timeline/group-timeline.ts';
import { type FindingEvent, Incidents } from './incidents.ts';
import { MembersNeeded } from './members-needed.ts';
import { RebalanceCounts } from './rebalance-counts.ts';

/** The last poll is recent for this many intervals, and the time that one poll may take. */
const RECENT_INTERVALS = 3;

type Given = Pick<DoctorInput, 'maxLagMs' | 'client'>;

/** doctor's verdicts from poll to poll. It has no clock: each call says what time it is. */
export class Monitor {
  readonly incidents: Incidents;
  readonly rebalances: RebalanceCounts;
  readonly membersNeeded = new MembersNeeded();
  /** The last that saw the cluster. */
  lastPollMs: number | undefined;
  readonly #given: Given;
  readonly #recentMs: number;
  #diagnosis: Diagnosis = { groups: [], findings: [] };
  #failure: string | undefined = 'the first poll has not ended yet.';

  constructor(options: { intervalMs: number; timeoutMs: number } & Given, startedMs: number) {
    this.incidents = new Incidents(options.intervalMs);
    this.rebalances = new RebalanceCounts(startedMs);
    this.#given = { maxLagMs: options.maxLagMs, client: options.client };
    this.#recentMs = RECENT_INTERVALS * options.intervalMs + options.timeoutMs;
  }

  /** Why the cluster cannot be read. Undefined while it can. */
  failureAt(nowMs: number): string | undefined {
    const ageMs = nowMs - (this.lastPollMs ?? nowMs);
    return this.#failure ?? (ageMs > this.#recentMs ? `the last poll ended ${formatDuration(ageMs)} ago.` : undefined);
  }

  /** While the cluster cannot be read, every status is `unknown`. */
  diagnosisAt(nowMs: number): Diagnosis {
    const failure = this.failureAt(nowMs);
    if (failure === undefined) return this.#diagnosis;
    const problem: Problem = {
      code: 'not-seen',
      severity: 'warning',
      subject: about('input'),
      message: `The cluster could not be read: ${failure}`,
      remedies: [act('monitor keeps trying. inspect, with the same options, names the broker that fails.')],
    };
    const findings = [advise(problem, [])];
    const groups = this.#diagnosis.groups.map(({ group, type }) => ({
      group,
      type,
      status: 'unknown' as const,
      history: null,
      findings,
      rebalances: [],
    }));
    return { groups, findings };
  }

  /** Until its last step, the poll before stays in force. */
  *onPoll(timelines: GroupTimeline[], gaps: Problem[], now: () => number): Generator<void, FindingEvent[]> {
    const polled = yield* diagnoseInSteps({ ...NO_FILES, timelines, gaps, ...this.#given });
    yield* this.membersNeeded.update(timelines);
    const atMs = now();
    [this.lastPollMs, this.#failure] = [atMs, undefined];
    this.rebalances.update(polled);
    const { events, diagnosis } = this.incidents.update(polled, atMs, true);
    this.#diagnosis = diagnosis;
    return events;
  }

  onFailure(message: string, atMs: number): FindingEvent[] {
    this.#failure = message;
    return this.incidents.update(this.diagnosisAt(atMs), atMs, false).events;
  }
}
