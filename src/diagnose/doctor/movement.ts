import { batchOf } from '../../advice/changes.ts';
import { type Settings, workLimitOf } from '../../profiles/settings.ts';
import { type Reader, wasCaughtUp } from './readers.ts';
import { growthOf } from './window.ts';

/** `outpaced` commits nothing under far more traffic than the others have, so it may be in one long batch. */
export type Movement = 'stalled' | 'falling-behind' | 'outpaced' | 'unknown' | 'catching-up' | 'ok';

export interface Setting {
  times: number[];
  /** The first look after the last rebalance. */
  settledFrom: number;
  readers: Reader[];
  /** The longest wait for a commit that any of them showed. */
  seenGapMs: number | undefined;
  settings: Settings | undefined;
  recordMs: number | undefined;
}

/** A member is stalled after this many of the commits that it owes. */
const MISSED_COMMITS = 3;
const PATIENCE_MS = { least: 4000, most: 10_000 };
/** A lag that neither grows nor shrinks is no concern below this. */
const HARMLESS_LAG_SECONDS = 30;

/** The longest that a sound member of this group may go without a commit. Undefined where nothing tells. */
export function commitIntervalOf(reader: Reader, { seenGapMs, settings, recordMs }: Setting): number | undefined {
  const commitsBy = ['enable.auto.commit', 'auto.commit.interval.ms', 'max.poll.records'] as const;
  if (!settings || commitsBy.some((key) => settings.unknown.has(key)) || !settings.values['enable.auto.commit'])
    return seenGapMs;
  const everyMs = settings.values['auto.commit.interval.ms'];
  // Without an interval, a client that takes whole fetches commits only after all of a partition's.
  const records = settings.profile.play?.loop === 'fetches' && everyMs === 0 ? Infinity : batchOf(settings);
  const waiting = reader.lags[reader.commitLooks.at(-1) ?? 0] + reader.slack;
  if (recordMs !== undefined) return everyMs + Math.min(records, waiting) * recordMs;
  if (seenGapMs !== undefined || records === 1) return Math.max(seenGapMs ?? 0, everyMs);
  return records < Infinity ? everyMs + (workLimitOf(settings)?.ms ?? Infinity) / MISSED_COMMITS : undefined;
}

export function movementOf(reader: Reader, setting: Setting): Movement {
  const { times, readers, recordMs } = setting;
  const { stillMs, inRate, isSteady, lags, slack, tracks } = reader;
  const patienceMs = Math.min(PATIENCE_MS.most, Math.max(PATIENCE_MS.least, 0.7 * growthOf(times)));
  const intervalMs = commitIntervalOf(reader, setting) ?? Infinity;
  const isStill = stillMs >= patienceMs;
  if (isStill && isSteady && inRate * (recordMs ?? 0) > 1000) return 'outpaced';
  if (isStill && stillMs >= MISSED_COMMITS * intervalMs) {
    const carried = readers.filter((each) => each !== reader && wasCaughtUp(each)).map((each) => each.inRate);
    const isHeavier = recordMs === undefined && carried.length > 0 && carried.every((rate) => inRate > 1.5 * rate);
    const isAlone = readers.every((each) => each === reader || each.member !== reader.member);
    return !isHeavier || (!isAlone && !isSteady) ? 'stalled' : isSteady ? 'outpaced' : 'unknown';
  }
  const trend = trendOf(reader, setting);
  if (trend) return trend;
  const hasNeverCommitted = tracks.every(({ hasCommit }) => !hasCommit) && tracks.some(({ ends }) => ends[0] > 0);
  const lag = lags[reader.commitLooks.at(-1) ?? lags.length - 1];
  if (reader.commitLooks.length === 0) return stillMs === 0 && !hasNeverCommitted ? 'ok' : 'unknown';
  return lag <= Math.max(2 * slack, reader.commitLooks.length > 1 ? HARMLESS_LAG_SECONDS * inRate : 0)
    ? 'ok'
    : 'unknown';
}

/** By the lag right after each commit. Growth counts only since the last rebalance, which explains some by itself. */
function trendOf(reader: Reader, { settledFrom }: Setting): Movement | undefined {
  const { lags, commitLooks, slack, isSteady } = reader;
  const changes = (looks: number[]): [whole: number, lately: number] => {
    const troughs = looks.map((look) => lags[look]);
    return [growthOf(troughs), growthOf(troughs.slice((troughs.length - 1) >> 1))];
  };
  const [growth, lately] = changes(commitLooks.filter((look) => look > settledFrom));
  if (isSteady && growth > slack && lately > growth / 8) return 'falling-behind';
  return !wasCaughtUp(reader) && changes(commitLooks).some((change) => change < -slack / 2) && !(lately > 0)
    ? 'catching-up'
    : undefined;
}

/** Records a second of a member that never ran out of work. */
export function speedOf(
  { lags, commitLooks, slack, outRate }: Reader,
  movement: Movement,
  settledFrom: number,
): number | undefined {
  const wasBusy = movement === 'falling-behind' || commitLooks.every((look) => lags[look] > 2 * slack);
  return wasBusy && settledFrom === 0 ? outRate : undefined;
}
