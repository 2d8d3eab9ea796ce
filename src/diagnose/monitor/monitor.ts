import type { Problem } from '../../advice/finding.ts';
import { formatDuration } from '../../text/duration.ts';
import { onCluster, unreadCluster } from '../doctor/clusters.ts';
import { type Diagnosis, diagnoseInSteps } from '../doctor/doctor.ts';
import { type DoctorInput, NO_FILES } from '../doctor/input.ts';
import type { GroupTimeline } from '../timeline/group-timeline.ts';
import { type FindingEvent, Incidents } from './incidents.ts';
import { MembersNeeded } from './members-needed.ts';
import { RebalanceCounts } from './rebalance-counts.ts';
import { RecordCounts } from './record-counts.ts';

/** The last poll is recent for this many intervals, and the time that one poll may take. */
const RECENT_INTERVALS = 3;

type Given = Pick<DoctorInput, 'maxLagMs' | 'client' | 'policyOf'>;

/** doctor's verdicts from poll to poll. It has no clock: each call says what time it is. */
export class Monitor {
  /** Its name in the fleet file. */
  readonly cluster: string | undefined;
  readonly incidents: Incidents;
  readonly rebalances: RebalanceCounts;
  readonly membersNeeded = new MembersNeeded();
  readonly records = new RecordCounts();
  /** What was wrong at the start has opened, so that a finding that is not open shows health. */
  hasToldAll = false;
  /** The last that saw the cluster. */
  lastPollMs: number | undefined;
  readonly #given: Given;
  readonly #recentMs: number;
  #diagnosis: Diagnosis = { groups: [], findings: [] };
  #judgedMs: number | undefined;
  /** Why the last poll failed. */
  #failure: string | undefined;

  constructor(
    options: { intervalMs: number; timeoutMs: number; cluster?: string | undefined } & Given,
    startedMs: number,
  ) {
    this.cluster = options.cluster;
    this.incidents = new Incidents(options.intervalMs, options.cluster);
    this.rebalances = new RebalanceCounts(startedMs);
    this.#given = { maxLagMs: options.maxLagMs, client: options.client, policyOf: options.policyOf };
    this.#recentMs = RECENT_INTERVALS * options.intervalMs + options.timeoutMs;
  }

  /** The cluster was read, and does not have this group. */
  lacks(group: string): boolean {
    return this.hasJudgedAll && !this.hasFailed && !this.#diagnosis.groups.some((each) => each.group === group);
  }

  get hasFailed(): boolean {
    return this.#failure !== undefined;
  }

  get hasJudgedAll(): boolean {
    return this.#judgedMs !== undefined;
  }

  /** Why the cluster cannot be read. Undefined while it can. */
  failureAt(nowMs: number): string | undefined {
    if (this.lastPollMs === undefined) return this.#failure ?? 'the first poll has not ended yet.';
    const ageMs = nowMs - this.lastPollMs;
    return this.#failure ?? (ageMs > this.#recentMs ? `the last poll ended ${formatDuration(ageMs)} ago.` : undefined);
  }

  /** While the cluster cannot be read, every status is `unknown`. */
  diagnosisAt(nowMs: number): Diagnosis {
    const failure = this.failureAt(nowMs);
    if (failure === undefined) return this.#diagnosis;
    const findings = [
      unreadCluster(failure, 'monitor keeps trying. inspect, with the same options, names the broker that fails.'),
    ];
    const groups = this.#diagnosis.groups.map(({ group, labels, type }) => ({
      group,
      labels,
      type,
      status: 'unknown' as const,
      history: null,
      findings,
      rebalances: [],
    }));
    return onCluster({ groups, findings }, this.cluster);
  }

  /** An `opened` event for each open incident. */
  openEvents(nowMs: number): FindingEvent[] {
    const at = new Date(nowMs).toISOString();
    return this.incidents.stored.incidents.map(({ id, group, told }) =>
      this.#withOwner({ at, event: 'opened', incident: id, group, finding: told }),
    );
  }

  /** Until its last step, the poll before stays in force. Without `isWhole`, some history is still being read. */
  *onPoll(
    timelines: GroupTimeline[],
    gaps: Problem[],
    now: () => number,
    isWhole = true,
  ): Generator<void, FindingEvent[]> {
    const polled = yield* diagnoseInSteps({ ...NO_FILES, timelines, gaps, ...this.#given });
    yield* this.membersNeeded.update(timelines);
    this.records.update(timelines);
    const atMs = now();
    [this.lastPollMs, this.#failure] = [atMs, undefined];
    this.rebalances.update(polled);
    const { events, diagnosis } = this.incidents.update(polled, atMs, true);
    this.#diagnosis = onCluster(diagnosis, this.cluster);
    if (isWhole) this.#judgedMs ??= atMs;
    this.hasToldAll ||=
      this.#judgedMs !== undefined && (!this.incidents.hasUntold || atMs - this.#judgedMs >= this.incidents.openingMs);
    return events.map((each) => this.#withOwner(each));
  }

  onFailure(message: string, atMs: number): FindingEvent[] {
    this.#failure = message;
    return this.incidents.update(this.diagnosisAt(atMs), atMs, false).events.map((each) => this.#withOwner(each));
  }

  #withOwner({ finding, ...event }: FindingEvent): FindingEvent {
    const labels = event.group === null ? undefined : this.#given.policyOf?.(event.group).labels;
    return { ...event, cluster: this.cluster, labels, finding };
  }
}
