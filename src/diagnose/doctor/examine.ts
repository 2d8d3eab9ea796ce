import { about, type Problem } from '../../advice/finding.ts';
import { act } from '../../advice/remedy.ts';
import { indexGroup } from '../../group/index-group.ts';
import type { Snapshot } from '../../group/snapshot.ts';
import type { Settings } from '../../profiles/settings.ts';
import { formatDuration } from '../../text/duration.ts';
import { listSome, perSecond, plural } from '../../text/words.ts';
import { problemsOfGroup } from '../inspect.ts';
import { type Churn, churnIn, churnProblem, longestAbsenceMs } from './churn.ts';
import { figuresOf, type WindowFigures } from './figures.ts';
import { behindProblem, stalledProblem } from './lag-problems.ts';
import { commitIntervalOf, type Movement, movementOf, type Setting, speedOf } from './movement.ts';
import { lagNow, longestGapOf, nameOfReader, type Reader, readersOf } from './readers.ts';
import { type GroupWindow, growthOf, tracksOf } from './window.ts';

/** The worst first. */
export const STATUSES = ['rebalancing', 'stalled', 'falling-behind', 'empty', 'unknown', 'catching-up', 'ok'] as const;
export type Status = (typeof STATUSES)[number];

/** What a window shows. */
export interface Examination {
  status: Status;
  problems: Problem[];
  figures?: WindowFigures;
  /** Of a member that was behind throughout. */
  recordMs?: number | undefined;
  absenceMs?: number | undefined;
}

export interface Knowledge {
  settings: Settings | undefined;
  recordMs: number | undefined;
  /** The user asked about this group, so it is meant to be running. */
  isNamed: boolean;
}

/** These hold however the group moves. Other findings of one look are remarks on a group that keeps up. */
const ALWAYS_GRAVE = ['leaderless-partitions', 'lag-unknown', 'unowned-partitions'];
const JUDGED_BY_MOVEMENT = ['no-members', 'rebalancing', 'lag-on-one-partition', 'lag-on-one-member'];

export function examine({ id, looks, snapshot, sampleMs, fault }: GroupWindow, known: Knowledge): Examination {
  const times = looks.map(({ atMs }) => atMs);
  if (!snapshot || !(growthOf(times) >= sampleMs / 2) || fault) {
    const message = `The group could not be followed through the window: ${fault ?? 'the cluster did not answer.'}`;
    const remedies = [act('Look again once that is mended.')];
    return {
      status: 'unknown',
      problems: [{ code: 'not-seen', severity: 'warning', subject: about('group', id), message, remedies }],
    };
  }
  const churn = churnIn(looks);
  const tracks = tracksOf(looks, snapshot);
  const hasMembers = looks[looks.length - 1].seen.members.length > 0;
  const read = snapshot.group.members.length > 0 ? tracks.filter(({ owner }) => owner) : tracks;
  const readers = readersOf(read, times, churn.settledFrom);
  const setting: Setting = {
    times,
    readers,
    seenGapMs: longestGapOf(readers),
    settledFrom: churn.settledFrom,
    ...known,
  };
  const movements = new Map(readers.map((reader) => [reader, movementOf(reader, setting)]));
  const speeds = [...movements].flatMap(([reader, movement]) => speedOf(reader, movement, churn.settledFrom) ?? []);
  const speed = speeds.length > 0 ? speeds.sort((left, right) => left - right)[speeds.length >> 1] : undefined;
  const seenInChurn = churnProblem(churn, tracks, times, id);

  const isEmpty =
    !hasMembers && (churn.stays.length > 0 || readers.every(({ commitLooks }) => commitLooks.length === 0));
  const areAllOut = isEmpty && seenInChurn?.code === 'thrown-out';
  const ofChurn = areAllOut ? { ...seenInChurn, severity: 'error' as const } : seenInChurn;
  const verdict: Examination =
    seenInChurn?.severity === 'error'
      ? { status: 'rebalancing', problems: [] }
      : isEmpty
        ? { status: 'empty', problems: areAllOut ? [] : [emptyProblem(id, readers, churn, known)] }
        : byMovement(movements, setting, snapshot, speed ?? (known.recordMs ? 1000 / known.recordMs : undefined));
  const isTroubled = verdict.problems.some(({ severity }) => severity === 'error');
  const remarks = problemsOfGroup({ ...snapshot, rebalancing: churn.settledFrom > 0 || !hasMembers })
    .filter(
      ({ code }) =>
        !JUDGED_BY_MOVEMENT.includes(code) && !(isTroubled && ['uneven-load', 'hot-partition'].includes(code)),
    )
    .map((each): Problem => (ALWAYS_GRAVE.includes(each.code) ? each : { ...each, severity: 'info' }));
  const isUnread = remarks.some(({ code }) => ALWAYS_GRAVE.includes(code)) || ofChurn?.severity === 'warning';
  return {
    status: isUnread && STATUSES.indexOf(verdict.status) > STATUSES.indexOf('unknown') ? 'unknown' : verdict.status,
    problems: [...(ofChurn ? [ofChurn] : []), ...verdict.problems, ...remarks],
    figures: figuresOf(times, tracks, readers, churn, snapshot),
    recordMs: speed && 1000 / speed,
    absenceMs: longestAbsenceMs(churn),
  };
}

function byMovement(
  movements: Map<Reader, Movement>,
  setting: Setting,
  snapshot: Snapshot,
  speed: number | undefined,
): Examination {
  const { readers, times } = setting;
  const those = (...kinds: Movement[]): Reader[] =>
    readers.filter((reader) => kinds.includes(movements.get(reader) as Movement));
  const [stalled, behind, unknown] = [those('stalled'), those('falling-behind', 'outpaced'), those('unknown')];
  const isUnseen = readers.length === 0 && setting.settledFrom > 0;
  const problems = [
    stalled.length > 0 && stalledProblem(stalled, readers, Number(commitIntervalOf(stalled[0], setting))),
    behind.length > 0 && behindProblem(behind, readers, indexGroup(snapshot.group), speed),
    (unknown.length > 0 || isUnseen) &&
      stalled.length + behind.length === 0 &&
      tooShort(snapshot.name, unknown, growthOf(times)),
  ].filter((problem) => problem !== false);
  const shown = { stalled, 'falling-behind': behind, unknown, 'catching-up': those('catching-up') };
  const status =
    STATUSES.find((each) => shown[each as keyof typeof shown]?.length > 0) ?? (isUnseen ? 'unknown' : 'ok');
  return { status, problems };
}

function tooShort(group: string | undefined, unknown: Reader[], windowMs: number): Problem {
  const silent = unknown.filter(({ commitLooks }) => commitLooks.length === 0);
  const names = listSome(unknown.map(nameOfReader), 3);
  const seen =
    unknown.length === 0
      ? 'The group did not settle.'
      : silent.length > 0
        ? `No commit came from ${names}. A member that is stuck looks the same as one that commits every few minutes, takes long batches or keeps its offsets elsewhere.`
        : `${names} is behind, and its commits do not show whether it gains.`;
  return {
    code: 'window-too-short',
    severity: 'info',
    subject: about('group', group),
    message: `${formatDuration(windowMs)} is too short to tell. ${seen}`,
    remedies: [
      act(
        `Give a --sample of three commit intervals, such as ${formatDuration(Math.min(3_600_000, 60_000 * Math.ceil(windowMs / 3000)))}${silent.length > 0 ? ', or the settings and --processing' : ''}.`,
      ),
    ],
  };
}

function emptyProblem(group: string, readers: Reader[], { stays }: Churn, { isNamed }: Knowledge): Problem {
  const lag = readers.reduce((sum, each) => sum + lagNow(each), 0);
  const inRate = readers.reduce((sum, each) => sum + each.inRate, 0);
  const isOwed = readers.some(({ stillMs }) => stillMs > 0) || (stays.length > 0 && lag > 0);
  // Without a commit, nothing tells which topics it reads, or that nothing waits there.
  const isInDoubt = isNamed && readers.length === 0;
  const flow = inRate > 0 ? `, and ${perSecond(inRate)} more come each second` : '';
  return {
    code: 'no-members',
    severity: !isOwed && !isInDoubt ? 'info' : inRate > 0 && (isNamed || stays.length > 0) ? 'error' : 'warning',
    subject: about('group', group),
    message: `The group ${stays.length > 0 ? 'lost its members in' : 'had no member throughout'} the window.${isOwed ? ` ${plural(lag, 'record')} wait${flow}.` : isInDoubt ? ' It has no commit either.' : ''}`,
    remedies: [
      act(
        'If no consumer runs, start one. If they do run, they were thrown out and are still working through their batches: give their logs, or a longer --sample.',
      ),
    ],
  };
}
