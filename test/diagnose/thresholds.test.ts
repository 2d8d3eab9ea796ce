import { readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { play } from '../../harness/workloads/play.ts';
import { doctorAt, Watcher } from '../../harness/workloads/watch.ts';
import { problemOf } from '../../src/diagnose/catalogue/catalogue.ts';
import { diagnose } from '../../src/diagnose/doctor/doctor.ts';
import { isPassedOver } from '../../src/diagnose/doctor/harm/waits.ts';
import { NO_FILES } from '../../src/diagnose/doctor/input.ts';
import { judgeMembers } from '../../src/diagnose/members/rules.ts';
import { Incident } from '../../src/diagnose/monitor/incident.ts';
import { THRESHOLDS } from '../../src/diagnose/thresholds.ts';
import { CommittedOffsets } from '../../src/diagnose/timeline/committed-offsets.ts';
import { EndOffsets } from '../../src/diagnose/timeline/end-offsets.ts';
import { Habit } from '../../src/diagnose/timeline/habit.ts';
import { formatDuration } from '../../src/text/duration.ts';
import { seeds } from '../support/random-group.ts';
import { windowOf } from '../support/window.ts';
import { alarmsOf, at, HOUR, inOneProcess, MINUTE, STEADY, withCommitMovedBy } from '../support/workloads.ts';

const ONSET = 50 * MINUTE + 1;
const WITHOUT_HISTORY = { hasHistory: false };
const told = (diagnosis) => alarmsOf(diagnosis).join();
const toldOf = (timeline) => told(diagnose({ ...NO_FILES, timelines: [timeline] }).groups[0]);

const hang = ({ hung }) => hung.add(0);
const stop = ({ setRunning }) => setRunning(0, false);
const stick = ({ stuckPartitions }) => stuckPartitions.add(0);

/** What doctor says so many seconds after `act`. */
async function after(seconds, act, { onset = ONSET, cluster, input, ...workload } = {}) {
  const played = play({ ...STEADY, script: at(onset, act), ...workload }, onset + seconds + 1);
  return told(await doctorAt(played, onset + seconds, cluster, input));
}

/** The traffic rises from half of a member's speed to this many times it. */
const overloaded = (seconds, times, everySeconds = 5) =>
  after(seconds, () => {}, {
    speed: 1000,
    commits: { everySeconds },
    traffic: (second) => (second > ONSET ? 1000 * times : 500),
  });

/** From runs of so many commits that are so many seconds apart, and that leave the records of so many seconds waiting. */
function habitOf(...runs) {
  const [commits, ends, habit] = [new CommittedOffsets(400), new EndOffsets(400), new Habit(0)];
  let atMs = 0;
  for (const [seconds, behind = 0] of [[0], ...runs.flatMap(([times, ...each]) => new Array(times).fill(each))]) {
    atMs += 1000 * seconds;
    ends.add(atMs, atMs);
    commits.add(atMs, Math.max(0, atMs - 1000 * behind));
    habit.learn(commits, ends, {
      resolutionMs: 0,
      markers: 1,
      members: { wasAway: () => true, hadDeparture: () => true },
    });
  }
  return { waits: habit.waits, usual: Math.round(habit.usualMs / 1000), pause: Math.round(habit.pauseMs / 1000) };
}

/** A slow member's commit jumps over the log's start, at that many times its speed. */
async function jumped(times, minutesAgo) {
  const second = 300 + minutesAgo * MINUTE;
  const slow = play({ ...STEADY, traffic: (now) => (now === 1 ? 1e6 : 0), speed: 5 }, second + 1);
  const watcher = new Watcher(
    withCommitMovedBy(slow, 301, 5 * times),
    { alter: (sample) => ({ ...sample, start: 1520 }) },
    3_600_000 * 3,
  );
  return toldOf((await watcher.begin(second)).timeline);
}

const toldOfMembers = (membership) =>
  told({ findings: judgeMembers(membership).map((each) => problemOf(each, { group: 'g' })) });

/** One process that goes so many times, each after a stay of so many seconds. */
function departed(times, staySeconds, more = {}) {
  const departures = seeds(times).map((_, round) => ({
    member: { id: `m${round}`, clientId: 'app', host: 'pod' },
    cause: 'removed',
    joinedMs: 1000 * staySeconds * round,
    atMs: 1000 * staySeconds * (round + 1),
    silentMs: 0,
    isRecovered: true,
    awayMs: 0,
    ...more,
  }));
  return toldOfMembers({ departures });
}

const rebalanced = (times, gapSeconds, isOrdinary = false) =>
  toldOfMembers({
    departures: [],
    rebalances: seeds(times).map((round) => ({
      atMs: 1000 * gapSeconds * round,
      cause: 'subscription-changed',
      isOrdinary,
      departures: [],
    })),
  });

/** For each number, a verdict that depends on one value, and what it must be for a value on either side. */
const EXAMPLES = {
  graceMs: [(seconds) => after(seconds, hang), [60, ''], [85, 'error stalled']],
  usualWaits: [
    (minutes) => after(minutes * MINUTE, stop, { commits: { everySeconds: 300 } }),
    [8, ''],
    [14, 'error no-members'],
  ],
  slackMs: [(seconds) => after(seconds, stop, { input: { named: ['g'] } }), [17, ''], [25, 'error no-members']],
  runShare: [
    (minutes) => after(minutes * MINUTE, stop, { input: { policyOf: () => ({ runsEveryMs: 2_400_000 }) } }),
    [48, ''],
    [55, 'error no-members'],
  ],
  deadlineWithoutHabitMs: [
    (minutes) => after(minutes * MINUTE, stop, { cluster: WITHOUT_HISTORY }),
    [4, ''],
    [6, 'warning no-members'],
  ],
  errorWithoutHabitMs: [
    (hours) => after(hours * HOUR, hang, { onset: 7 }),
    [2, 'warning stalled'],
    [4, 'error stalled'],
  ],
  countedWaits: [
    (minutes) =>
      after(minutes * MINUTE, hang, { commits: { everySeconds: 600 }, traffic: (second) => (second < ONSET ? 10 : 5) }),
    [23, 'warning stalled'],
    [40, 'error stalled'],
  ],
  longestBatchMs: [
    (minutes) =>
      after(minutes * MINUTE, () => {}, {
        commits: { batch: 1e6 },
        traffic: (second) => (second === ONSET ? 1e6 : 10),
      }),
    [20, 'warning stalled'],
    [40, 'error stalled'],
  ],

  caughtUpMs: [(behindSeconds) => habitOf([100, 5, behindSeconds]).waits > 50, [20, true], [45, false]],
  habitWaits: [
    (waits) => after(4 * MINUTE, hang, { onset: waits * MINUTE + 1, commits: { everySeconds: MINUTE } }),
    [2, ''],
    [4, 'error stalled'],
  ],
  habitShare: [(times) => habitOf([600, 5], [times, 60]).usual, [4, 5], [9, 60]],
  pauseShare: [(seconds) => habitOf([600, 5], [1, seconds]).pause, [600, 5], [1500, 1500]],
  mostWeightMs: [(hours) => habitOf([60 * hours, MINUTE], [1, 20 * HOUR]).pause, [6, 20 * HOUR], [13, MINUTE]],
  habitMemoryMs: [(hours) => habitOf([200, HOUR], [6 * hours, 10 * MINUTE]).usual, [120, HOUR], [220, 10 * MINUTE]],
  leastRunMs: [(minutes) => after(2 * MINUTE, stop, { onset: minutes * MINUTE }), [4, ''], [8, 'error no-members']],

  growthWarningMs: [(seconds) => overloaded(seconds, 1.5), [50, ''], [90, 'warning falling-behind']],
  growthErrorMs: [
    (minutes) => after(70 + minutes * MINUTE, stick, { partitions: 2 }),
    [4, 'warning stalled'],
    [6, 'error stalled'],
  ],
  noiseRecords: [
    (records) => after(100 + 100 * records, stick, { partitions: 2, traffic: (_, partition) => [0.01, 10][partition] }),
    [7, 'warning stalled'],
    [15, 'error stalled'],
  ],
  noiseMs: [(times) => overloaded(150, times, 1), [1.017, ''], [1.028, 'warning falling-behind']],
  noiseShare: [(times) => overloaded(150, times, 30), [1.08, ''], [1.18, 'warning falling-behind']],
  passedOver: [
    (ageMs) => isPassedOver({ stillMs: 300 }, [{ ageMs, partition: { commits: { lastChangeMs: () => 0 } } }], 0),
    [100, true],
    [200, false],
  ],
  recoveredShare: [
    (lagMs) => {
      const finding = { code: 'stalled', severity: 'error' };
      const incident = Object.assign(new Incident('', finding), { told: finding });
      incident.carryOn([finding], [{ lagMs: 900, deadlineMs: 70 }], 0);
      return incident.carryOn([], [{ lagMs, deadlineMs: 70 }], 0)[0]?.severity;
    },
    [220, undefined],
    [400, 'error'],
  ],

  retentionShare: [
    (minutes) => after(minutes * MINUTE, stop, { cluster: { retentionMs: 3_600_000 } }),
    [20, 'error no-members'],
    [40, 'error no-members,warning retention-risk'],
  ],
  leastGuessedRetentionMs: [
    (minutes) => {
      const alter = (sample) => ({ ...sample, start: sample.end - 10 * MINUTE * minutes });
      return after(0.7 * minutes * MINUTE, stop, { cluster: { alter } });
    },
    [40, 'error no-members'],
    [90, 'error no-members,warning retention-risk'],
  ],
  skipFactor: [(times) => jumped(times, 5), [7, ''], [15, 'error records-lost']],
  freshLossMs: [(minutes) => jumped(2000, minutes), [40, 'error records-lost'], [90, 'warning records-lost']],
  rejoinMs: [
    async (seconds) => {
      const script = (second, { setRunning }) =>
        setRunning(0, second < ONSET + 2 || second >= ONSET + 5 + seconds, true);
      const played = withCommitMovedBy(play({ ...STEADY, script }, ONSET + 100), ONSET + 5, 20);
      return told(await doctorAt(inOneProcess(played), ONSET + 93));
    },
    [10, ''],
    [25, 'warning records-lost'],
  ],

  blurMs: [
    (seconds) => {
      const script = (second, controls) =>
        second === ONSET ? hang(controls) : second === ONSET + seconds && controls.setRunning(0, false, true);
      return after(seconds + 30, undefined, { members: 2, partitions: 2, script });
    },
    [36, ''],
    [40, 'warning missed-heartbeats'],
  ],
  recentMs: [(minutes) => departed(3, minutes * MINUTE), [12, 'error thrown-out'], [20, 'warning thrown-out']],
  rounds: [(times) => departed(times, 10 * MINUTE), [2, 'warning thrown-out'], [3, 'error thrown-out']],
  shortWorkMs: [(minutes) => departed(2, minutes * MINUTE), [4, 'error thrown-out'], [8, 'warning thrown-out']],
  longestRestartMs: [
    (minutes) => {
      const joinsMs = seeds(4).map((_, round) => 60_000 * (minutes + 1) * round);
      const member = { id: 'm', clientId: 'app', host: 'pod' };
      const crashOf = (joinedMs) => ({
        member,
        cause: 'session-timeout',
        joinedMs,
        atMs: joinedMs + 60_000,
        silentMs: 0,
      });
      return toldOfMembers({ departures: joinsMs.map(crashOf) });
    },
    [5, 'error crash-loop'],
    [10, 'warning missed-heartbeats'],
  ],
  shortStayMs: [(seconds) => departed(3, seconds, { cause: 'member-left' }), [90, 'error crash-loop'], [200, '']],
  quietMs: [
    (seconds) => departed(1, 600, { awayMs: 1000 * seconds, hasSurvived: true }),
    [90, 'warning thrown-out'],
    [200, 'error never-rejoined'],
  ],
  heldUpMs: [
    (seconds) => toldOf(windowOf([{}], { seconds, state: () => 'PreparingRebalance' })),
    [45, ''],
    [90, 'warning held-up-rebalance'],
  ],
  stormUnexplained: [(times) => rebalanced(times, 10), [4, ''], [5, 'error rebalance-storm']],
  stormOfAnyKind: [(times) => rebalanced(times, 10, true), [19, ''], [20, 'error rebalance-storm']],
  stormGapMs: [(minutes) => rebalanced(5, minutes * MINUTE), [10, 'error rebalance-storm'], [15, '']],
};

const MANUAL = readFileSync('docs/severities.md', 'utf8');

describe.each(Object.entries(THRESHOLDS))('%s', (name, value) => {
  const [verdictFor, [below, wantedBelow], [above, wantedAbove]] = EXAMPLES[name];
  const verdicts = async () => [await verdictFor(below), await verdictFor(above)];

  test('lies between its two examples', async () => {
    expect(await verdicts()).toEqual([wantedBelow, wantedAbove]);
  });

  test.each([0.5, 2])('changes one of them if it is multiplied by %d', async (factor) => {
    onTestFinished(() => void Object.assign(THRESHOLDS, { [name]: value }));
    THRESHOLDS[name] *= factor;
    expect(await verdicts()).not.toEqual([wantedBelow, wantedAbove]);
  });

  test('is stated in the manual', () => {
    const written = name.endsWith('Ms')
      ? formatDuration(value)
      : name.endsWith('Share')
        ? `${Math.round(100 * value)}%`
        : value;
    expect(MANUAL).toContain(` ${written}<!-- ${name} -->`);
  });
});
