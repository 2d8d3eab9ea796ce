const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];

/** Every number that decides a severity. docs/severities.md states each, and a test fails if one is halved or doubled. */
export const THRESHOLDS = {
  /** A deadline is this long, plus `usualWaits` times the usual wait. It covers a crash and the rebalance after it. */
  graceMs: MINUTE,
  usualWaits: 2,
  /** In place of `graceMs`, where the question is only whether a commit is overdue. It is two default commit intervals. */
  slackMs: 10 * SECOND,
  /** A job with a schedule has this part of its period to finish a run. */
  runShare: 0.25,
  /** The least deadline where the habit is not known. */
  deadlineWithoutHabitMs: 5 * MINUTE,
  /** Without a habit, late records are only a warning until they are this old. */
  errorWithoutHabitMs: 3 * HOUR,
  /** A member that commits rarely may be waiting for more records until it has this many times those of its average wait. */
  countedWaits: 1.5,
  /** The longest that a silent member is believed to be in one batch. */
  longestBatchMs: 30 * MINUTE,

  /** A commit that leaves only younger records waiting has caught up, and so ends a wait. */
  caughtUpMs: 30 * SECOND,
  /** So many waits make a habit. */
  habitWaits: 3,
  /** A wait that recurs is the usual one if such waits cover this part of the time. */
  habitShare: 0.1,
  /** While a group has no members, an earlier such pause that covers this part of the time is the usual wait even if it has not recurred. */
  pauseShare: 0.25,
  /** No wait counts for more time than this, so that a few long ones do not outweigh a day. */
  mostWeightMs: 3 * HOUR,
  /** When a habit covers this much time, all its waits count half. */
  habitMemoryMs: 96 * HOUR,
  /** A habit holds for a time without members only if it covers this long. A shorter run can be a job's. */
  leastRunMs: 5 * MINUTE,

  /** Lag that grows over this long is a warning. */
  growthWarningMs: 2 * MINUTE,
  /** Late records whose lag grows for this long are an error. */
  growthErrorMs: 5 * MINUTE,
  /** Lag has not changed if it differs by no more than these records, plus the traffic of `noiseMs` or of that part of the commonest wait. */
  noiseRecords: 10,
  noiseMs: SECOND,
  noiseShare: 0.2,
  /** A partition was passed over if it has stood still this many times as long as its owner's other records have waited. */
  passedOver: 2,
  /** In monitor an incident goes on until the age of its late records is down to this part of its peak. */
  recoveredShare: 1 / 3,

  /** Records that have used this part of their retention are at risk. */
  retentionShare: 0.5,
  /** Without the topic's settings, a log that is shorter than this may have been cut by hand. */
  leastGuessedRetentionMs: HOUR,
  /** A commit that moves this many times faster than the group works has skipped records. */
  skipFactor: 10,
  /** A loss is an error for this long. */
  freshLossMs: HOUR,
  /** A removed member that commits into its empty group is back within this long. */
  rejoinMs: 15 * SECOND,

  /** A session runs from the last heartbeat, and some clients commit in the background. So a silence is this far off a timeout. */
  blurMs: 5.5 * SECOND,
  /** Departures further apart are not one series, and a rewind is a warning for at least this long. */
  recentMs: 15 * MINUTE,
  /** So many departures in a series are a loop. */
  rounds: 3,
  /** Two removals are a loop already if the second member had worked for no longer. */
  shortWorkMs: 5 * MINUTE,
  /** A process that is back later was not restarted. Kubernetes waits up to five minutes, and then it has to start up. */
  longestRestartMs: 7 * MINUTE,
  /** A process that keeps leaving cleanly after less is failing, and not being deployed. */
  shortStayMs: 2 * MINUTE,
  /** A removed member is lost, and a quick loop is over, when nothing has followed for this long. */
  quietMs: 2 * MINUTE,
  /** A rebalance that takes longer is held up. */
  heldUpMs: MINUTE,
  /** A storm is so many rebalances that no join or leave explains, or so many of any kind, with no longer gaps. */
  stormUnexplained: 5,
  stormOfAnyKind: 20,
  /** Metadata is refreshed every five or ten minutes. */
  stormGapMs: 11 * MINUTE,
};
