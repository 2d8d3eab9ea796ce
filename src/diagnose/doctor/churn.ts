import { about, type Problem } from '../../advice/finding.ts';
import { act, slowWorkRemedies } from '../../advice/remedy.ts';
import { formatDuration } from '../../text/duration.ts';
import { count, plural } from '../../text/words.ts';
import { times as howOften, namesIn } from '../logs/rules/rule.ts';
import { stableName } from '../logs/sign.ts';
import { RebalanceWatcher, type WatchedRebalance } from '../watch.ts';
import { growthOf, type Look, lagOf, MARKERS, type Track } from './window.ts';

interface Stay {
  member: string;
  host: string;
  /** Undefined if it was there at the first look, or at the last. */
  cameMs: number | undefined;
  wentMs: number | undefined;
  held: Set<string>;
}

/** Members that came and went in a window. */
export interface Churn {
  stays: Stay[];
  rebalances: WatchedRebalance[];
  /** The first look after the last change. Past the last look if the group ended unsettled. */
  settledFrom: number;
  longestRebalanceMs: number;
}

export function churnIn(looks: Look[]): Churn {
  const stays = new Map<string, Stay>();
  const watcher = new RebalanceWatcher();
  const churn: Churn = { stays: [], rebalances: [], settledFrom: 0, longestRebalanceMs: 0 };
  let unsettledMs: number | undefined;
  looks.forEach(({ atMs, seen }, look) => {
    const present = new Set(seen.members.map(({ id }) => id));
    let changed = false;
    for (const { id, host, owned } of seen.members) {
      changed ||= look > 0 && !stays.has(id);
      const stay = stays.get(id) ?? {
        member: id,
        host,
        cameMs: look > 0 ? atMs : undefined,
        wentMs: undefined,
        held: new Set(),
      };
      for (const [topic, list] of owned) for (const at of list) stay.held.add(`${topic} ${at}`);
      stays.set(id, stay);
    }
    for (const stay of stays.values()) if (!present.has(stay.member)) stay.wentMs ??= atMs;
    const rebalance = watcher.see(seen, atMs);
    if (rebalance) churn.rebalances.push(rebalance);
    if (rebalance || changed || !seen.settled) churn.settledFrom = seen.settled ? look : look + 1;
    unsettledMs = seen.settled ? undefined : (unsettledMs ?? atMs);
    churn.longestRebalanceMs = Math.max(churn.longestRebalanceMs, atMs - (unsettledMs ?? atMs));
  });
  return { ...churn, stays: [...stays.values()] };
}

/** The longest that a member stayed out before one of its name came. */
export function longestAbsenceMs({ stays }: Churn): number | undefined {
  const absences = stays.flatMap(({ member, wentMs = Infinity }) => {
    const next = stays.find((each) => Number(each.cameMs) >= wentMs && stableName(each.member) === stableName(member));
    return next ? Number(next.cameMs) - wentMs : [];
  });
  return absences.length > 0 ? Math.max(...absences) : undefined;
}

const STORM = 3;
const LEAST_WINDOW_MS = 5000;
/** A member that closes commits less than this before it goes. */
const CLOSING_MS = 3000;

/** An error means that the group rebalances again and again, or without end. */
export function churnProblem(churn: Churn, tracks: Track[], times: number[], group: string): Problem | undefined {
  const { stays, rebalances, longestRebalanceMs } = churn;
  const windowMs = growthOf(times);
  const subject = about('group', group);
  const went = stays.filter(({ wentMs }) => wentMs !== undefined);
  const came = stays.filter(({ cameMs }) => cameMs !== undefined);
  const cameAndWent = went.some(({ cameMs }) => cameMs !== undefined) && went.length > 1;
  const theirs = new Set(went.flatMap(({ held }) => [...held]));
  const waiting = tracks.filter(
    (track) =>
      (theirs.size === 0 || theirs.has(`${track.topic} ${track.partition}`)) &&
      (track.hasCommit ? lagOf(track, times.length >> 1) : track.ends[times.length - 1]) > MARKERS,
  );
  const stuck = waiting.filter(({ commits }) => growthOf(commits) === 0);
  const goings = `In ${formatDuration(windowMs)}, ${namesIn(went)} went ${howOften(went)} and ${plural(came.length, 'member')} came`;

  const isStuck = stuck.length > 0 && (cameAndWent || stuck.length === waiting.length);
  const hitsAll = cameAndWent && stays.every(({ cameMs, wentMs }) => (cameMs ?? wentMs) !== undefined);
  // A member that was thrown out returns from its own host. Newcomers from elsewhere were deployed.
  const hostsLeft = new Set(went.map(({ host }) => host));
  const isBack = cameAndWent || came.some(({ host }) => hostsLeft.has(host));
  const doubt = tracks.some(({ hasCommit }) => hasCommit)
    ? ''
    : ' The group has no commit at all: if it keeps its offsets elsewhere, this may be a deploy.';
  if (isBack && (isStuck || hitsAll)) {
    const isLoop = went.length > 1;
    const seen = isStuck
      ? `${plural(stuck.length, 'partition')} with records waiting got no commit`
      : 'none stayed throughout';
    return {
      code: 'thrown-out',
      severity: isLoop ? 'error' : 'warning',
      subject,
      message: `${goings}, and ${seen}. ${isLoop ? 'Members' : 'If that recurs, members'} are most likely thrown out because their work outlasts a timeout. A record that crashes the process looks the same from outside.${doubt}`,
      remedies: [...slowWorkRemedies(), act("A member's log tells which it is.")],
    };
  }
  const wasOwed = stuck.some((track) => (track.hasCommit ? lagOf(track, 0) : track.ends[0]) > MARKERS);
  if (isStuck && wasOwed && came.length === 0 && went.some(({ wentMs }) => Number(wentMs) - times[0] > CLOSING_MS)) {
    return {
      code: 'thrown-out',
      severity: 'warning',
      subject,
      message: `${namesIn(went)} went with no commit on ${plural(stuck.length, 'partition')} with records waiting. A member that closes commits first. One that goes without was killed, or thrown out because its work outlasts a timeout, and is then still at that work.${doubt}`,
      remedies: [
        ...slowWorkRemedies(),
        act("A member's log tells which it is, and a longer --sample whether it recurs."),
      ],
    };
  }
  if (cameAndWent) {
    return {
      code: 'crash-loop',
      severity: 'error',
      subject,
      message: `${goings}. A member goes, comes back and goes again, and each round rebalances the group. From outside, a crash looks like a handler that outlasts a timeout.`,
      remedies: [act("The member's restart count tells them apart, and so does its log.")],
    };
  }
  if (windowMs >= LEAST_WINDOW_MS && longestRebalanceMs >= 0.9 * windowMs) {
    return {
      code: 'held-up-rebalance',
      severity: 'error',
      subject,
      message: `The group was rebalancing for ${formatDuration(longestRebalanceMs)} on end${came.length > 0 ? `, while ${plural(came.length, 'member')} came` : ''}. It waits for a member that is busy with its records, or that has died and whose session has not run out.`,
      remedies: [act("The broker's log names that member once it gives up on it. Look at what its handler waits for.")],
    };
  }
  const unexplained = rebalances.filter(
    ({ joined, left, cause }) => joined.length + left.length === 0 && cause !== 'cooperative-follow-up',
  );
  if (unexplained.length >= STORM + 2 * (went.length + came.length)) {
    return {
      code: 'rebalance-storm',
      severity: 'error',
      subject,
      message: `The group rebalanced ${count(unexplained.length)} times in ${formatDuration(windowMs)} with no member coming or going.`,
      remedies: [act("The broker's log names the member that asks each time, and often why.")],
    };
  }
  // Without a look at any partition, members that were thrown out once cannot be told from a deploy.
  if (went.length > 1 && came.length > 1 && tracks.length > 0) {
    return {
      code: 'rolling-deploy',
      severity: 'info',
      subject,
      message: `${goings}, each of them once, as in a rolling deploy. It caused ${plural(rebalances.length, 'rebalance')}.`,
      remedies: rebalances.length > 0 ? [{ kind: 'use-static-membership' }, { kind: 'rebalance-incrementally' }] : [],
    };
  }
  return churn.settledFrom > 0
    ? {
        code: 'rebalancing',
        severity: 'info',
        subject,
        message: `The group rebalanced in the window: ${plural(came.length, 'member')} came and ${count(went.length)} went.`,
        remedies: [act('If that was no deploy, a longer --sample or the logs show whether it recurs.')],
      }
    : undefined;
}
