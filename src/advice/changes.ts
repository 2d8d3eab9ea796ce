import { BROKER } from '../profiles/broker.ts';
import type { Key, Values } from '../profiles/keys.ts';
import {
  canBeIncremental,
  nameOf,
  pollIntervalOf,
  rebalancesIncrementally,
  type Settings,
  strategyIn,
  timeoutsOf,
  usesNewProtocol,
  withValues,
} from '../profiles/settings.ts';
import { roundUp } from '../text/duration.ts';
import { percent } from '../text/words.ts';
import { BACKLOG_CHANGES } from './backlog-changes.ts';
import { type Change, has, knows, type Result, type Table, useStrategy } from './change.ts';
import type { Remedy } from './remedy.ts';

const hasBatches = (settings: Settings): boolean =>
  has(settings, 'max.poll.records') && !settings.profile.pollsWithinBatch;

/** The default max.poll.interval.ms. Under a longer one, a hung member keeps its partitions, and holds up a rebalance, for as long. */
const SENSIBLE_LIMIT_MS = 300_000;

/** The records that a consumer processes before it next polls or heartbeats. */
export const batchOf = (settings: Settings): number => (hasBatches(settings) ? settings.values['max.poll.records'] : 1);

/** A session, with whatever else must change for the client and the broker to take it. */
function session(settings: Settings, ms: number): Partial<Values> {
  const { profile, values } = settings;
  if (usesNewProtocol(settings)) {
    const [key, least, most] = BROKER.bounds[0];
    return { [key]: ms, ...(ms < values[least] && { [least]: ms }), ...(ms > values[most] && { [most]: ms }) };
  }
  const third = Math.max(1, Math.floor(ms / 3));
  const pollMustCover = profile.refuses.pollIntervalBelowSession && pollIntervalOf(settings) < ms;
  const fetchHoldsHeartbeat = profile.heartbeats === 'in-handler' && values['fetch.max.wait.ms'] > ms / 2;
  return {
    'session.timeout.ms': ms,
    ...(pollMustCover && { 'max.poll.interval.ms': ms }),
    ...(values['heartbeat.interval.ms'] > third && { 'heartbeat.interval.ms': Math.min(3000, third) }),
    ...(fetchHoldsHeartbeat && { 'fetch.max.wait.ms': third }),
  };
}

const TABLE: Table<Remedy['kind']> = {
  ...BACKLOG_CHANGES,

  'shorten-batch'({ recordMs, workMs }, settings) {
    if (!hasBatches(settings)) return undefined;
    if (workMs !== undefined && !knows(settings, 'max.poll.records')) {
      const [batch, part] = [nameOf(settings, 'max.poll.records'), pollIntervalOf(settings) / 2 / workMs];
      if (part >= 1) return undefined;
      const fromDefault = Math.max(1, Math.floor(part * batchOf(settings)));
      return {
        text: `Lower ${batch} to ${percent(part)} of its value or less: ${fromDefault} if it is at its default.`,
      };
    }
    if (recordMs === undefined || !knows(settings, 'max.poll.interval.ms')) {
      const [batch, limit] = [nameOf(settings, 'max.poll.records'), nameOf(settings, 'max.poll.interval.ms')];
      return { text: `Lower ${batch} until a batch takes under half of ${limit}.` };
    }
    const records = Math.floor(pollIntervalOf(settings) / 2 / recordMs);
    if (records < 1) return { set: { 'max.poll.records': 1, 'max.poll.interval.ms': roundUp(2 * recordMs) } };
    return records < batchOf(settings) && { set: { 'max.poll.records': records } };
  },

  'lengthen-work-limit'({ workMs, recordMs: givenMs }, settings) {
    const { profile, values } = settings;
    const recordMs = workMs === undefined ? givenMs : workMs / batchOf(settings);
    if (!profile.workLimit)
      return (
        profile.rejoinsAfterHandler && {
          text: `Raise ${nameOf(settings, 'max.poll.interval.ms')} to twice the time of the slowest message.`,
        }
      );
    const { key, factor } = profile.workLimit;
    if (recordMs === undefined) {
      const work = hasBatches(settings) ? 'batch' : 'message';
      return { text: `Raise ${nameOf(settings, key)} to twice the time of the slowest ${work}.` };
    }
    if (key === 'max.poll.interval.ms') {
      const ms = roundUp((2 * recordMs * batchOf(settings)) / factor);
      return ms > values[key] && { set: { [key]: ms } };
    }
    const ms = Math.max(values[key], roundUp(2 * recordMs + values['heartbeat.interval.ms']));
    // A rebalance waits for the message that is being handled too.
    return {
      set: { ...session(settings, ms), 'max.poll.interval.ms': Math.max(values['max.poll.interval.ms'], 2 * ms) },
    };
  },

  'lengthen-session'({ toMs, atLeastMs = toMs }, settings) {
    if (toMs === undefined) {
      const name = usesNewProtocol(settings)
        ? `the broker's ${BROKER.bounds[0][0]}`
        : nameOf(settings, 'session.timeout.ms');
      return { text: `Raise ${name} above the longest pause.` };
    }
    const ms = usesNewProtocol(settings) ? toMs : Math.min(toMs, settings.values['group.max.session.timeout.ms']);
    return ms >= Number(atLeastMs) && ms > timeoutsOf(settings).sessionMs && { set: session(settings, ms) };
  },

  'lengthen-rebalance-timeout': (_, settings) => ({
    text: `Raise ${nameOf(settings, 'max.poll.interval.ms')} above the longest time that a member needs to finish its current records.`,
  }),

  'shorten-session'({ toMs }, settings) {
    const ms = usesNewProtocol(settings) ? toMs : Math.max(toMs, settings.values['group.min.session.timeout.ms']);
    return ms < timeoutsOf(settings).sessionMs && { set: session(settings, ms) };
  },

  'shorten-heartbeat': (_, { values }) => ({
    set: { 'heartbeat.interval.ms': Math.max(1, Math.min(3000, Math.floor(values['session.timeout.ms'] / 3))) },
  }),

  'refresh-metadata-sooner'({ toMs }, settings) {
    const nowMs = settings.values['metadata.max.age.ms'];
    return !usesNewProtocol(settings) && (nowMs > toMs || nowMs < 0) && { set: { 'metadata.max.age.ms': toMs } };
  },

  'heartbeat-in-background'({ workMs = 0, recordMs = workMs }, settings) {
    const plugged = settings.profile.withPlugin && useStrategy(settings, 'cooperative-sticky');
    const isTooShort = 2 * recordMs > settings.values['max.poll.interval.ms'];
    return (
      plugged && {
        set: { ...plugged.set, ...(isTooShort && { 'max.poll.interval.ms': roundUp(2 * recordMs) }) },
        text: `With it, ${settings.profile.title} heartbeats in the background. ${plugged.text}`,
      }
    );
  },

  'heartbeat-in-handler': (_, { profile }) =>
    profile.hasHeartbeatCall && { text: 'Call heartbeat() in the handler while it works.' },

  'pause-while-working'({ workMs, recordMs }, settings) {
    const { workLimit, hasHeartbeatCall, pollsWithinBatch } = settings.profile;
    const oneMs = recordMs ?? Number(workMs) / batchOf(settings);
    return (
      oneMs > SENSIBLE_LIMIT_MS &&
      workLimit &&
      !hasHeartbeatCall &&
      !pollsWithinBatch && {
        text: 'Pause the partition, handle the record on another thread, and keep polling. Commit and resume when it is done.',
      }
    );
  },

  'use-static-membership'(_, settings) {
    const { withPlugin } = settings.profile;
    const name = nameOf({ ...settings, profile: withPlugin ?? settings.profile }, 'group.instance.id');
    const where = withPlugin ? ` It is an option of fromAssignor, in ${strategyIn(withPlugin, 'sticky')?.from}.` : '';
    return (
      (withPlugin || has(settings, 'group.instance.id')) &&
      settings.values['group.instance.id'] === '' && {
        text: `If each process keeps its name through a restart, as the pods of a StatefulSet do, use that name as its ${name}, with a session longer than the restart.${where} Do not do that in a Deployment: its pods get new names, so an old pod's partitions would wait for its whole session.`,
      }
    );
  },

  'rebalance-incrementally': (_, settings) =>
    canBeIncremental(settings.profile) && !usesNewProtocol(settings) && useStrategy(settings, 'cooperative-sticky'),

  balance({ what, onlyBySetting }, settings) {
    if (what === 'work') {
      const assigns = usesNewProtocol(settings)
        ? 'The broker'
        : !strategyIn(settings.profile, 'load-aware') && settings.profile.title;
      const text = `${assigns} has no strategy that weighs traffic. Run more members, so that a member with a busy partition has fewer others, or spread the records over more keys.`;
      return assigns ? !onlyBySetting && { text } : useStrategy(settings, 'load-aware');
    }
    if (!usesNewProtocol(settings)) {
      // Both balance alike, so that is no reason to need a newer client.
      const needsUpgrade =
        strategyIn(settings.profile, 'cooperative-sticky')?.since && !rebalancesIncrementally(settings);
      const sticky = canBeIncremental(settings.profile) && !needsUpgrade ? 'cooperative-sticky' : 'sticky';
      return useStrategy(settings, what === 'totals' ? sticky : 'roundrobin');
    }
    const name = what === 'totals' ? 'uniform' : 'range';
    const inForce =
      knows(settings, 'group.remote.assignor') && (settings.values['group.remote.assignor'] || 'uniform') === name;
    return !inForce && { set: { 'group.remote.assignor': name } };
  },

  'start-from-earliest': () => ({ set: { 'auto.offset.reset': 'earliest' } }),

  'commit-after-handling'(_, settings) {
    if (!commitsAheadOfHandler(settings)) return undefined;
    if (settings.profile.commitsOnRead) return { text: settings.profile.commitsOnRead.instead };
    return has(settings, 'enable.auto.offset.store')
      ? { set: { 'enable.auto.offset.store': false }, text: 'Then store each offset once its record is handled.' }
      : { set: { 'enable.auto.commit': false }, text: 'Then commit each record once it is handled.' };
  },

  set({ key, to }, settings) {
    const changed = withValues(settings, { [key]: to });
    const isSession = key === 'session.timeout.ms';
    return { set: isSession ? session(changed, Number(to)) : { [key]: to } };
  },

  unset: ({ key }) => ({ unset: [key] }),

  act: ({ text }) => ({ text }),

  otherwise: ({ text }) => ({ text }),

  together({ remedies }, settings) {
    const [texts, touched] = [new Set<string>(), new Set<Key>()];
    let [after, showsLines] = [settings, false];
    for (const remedy of remedies) {
      const { set = {}, unset = [], text, ...change } = changeFor(remedy, after) ?? {};
      after = withValues(after, set, unset);
      for (const key of [...(Object.keys(set) as Key[]), ...unset]) touched.add(key);
      if (text) texts.add(text);
      showsLines ||= change.showsLines === true;
    }
    const kept = [...touched].filter((key) => after.given.has(key));
    return {
      set: Object.fromEntries(kept.map((key) => [key, after.values[key]])),
      unset: [...touched].filter((key) => !after.given.has(key)),
      text: [...texts].join(' '),
      showsLines,
    };
  },
};

export function commitsAheadOfHandler({ profile, values }: Settings): boolean {
  return (
    profile.marksOffsets !== 'after-handling' && values['enable.auto.commit'] && values['enable.auto.offset.store']
  );
}

/** Undefined where the client lacks the means, or has no need of them. */
export function changeFor(remedy: Remedy, settings: Settings): Change | undefined {
  return (TABLE[remedy.kind] as (remedy: Remedy, settings: Settings) => Result)(remedy, settings) || undefined;
}
