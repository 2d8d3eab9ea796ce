import { about, gravestFirst, type Problem } from '../../advice/finding.ts';
import { formatDuration } from '../../text/duration.ts';
import { plural, sentences } from '../../text/words.ts';
import { hostOf, processOf } from '../members/departure.ts';
import { nameOfPartition } from '../timeline/events.ts';
import { MEMBER_WORDINGS } from './members.ts';
import type { Lateness, Observation, ObservedCode, Status } from './observation.ts';
import { OFFSET_WORDINGS } from './offsets.ts';
import { PROGRESS_WORDINGS } from './progress.ts';
import { STALL_WORDINGS } from './stalls.ts';
import type { Audience, Wording, Wordings } from './wording.ts';

const WORDINGS: Wordings<ObservedCode> = {
  ...OFFSET_WORDINGS,
  ...STALL_WORDINGS,
  ...PROGRESS_WORDINGS,
  ...MEMBER_WORDINGS,
};
const MOST_NAMED = 10;

const wordingOf = <Code extends ObservedCode>({ code }: Observation<Code>): Wording<Code> => WORDINGS[code];

export const statusOf = (seen: Observation): Status => wordingOf(seen).status?.(seen) ?? 'ok';

export const isoOf = (ms: number | undefined): string | undefined =>
  ms !== undefined && Number.isFinite(ms) ? new Date(ms).toISOString() : undefined;

const harmOf = ({ lag, ageMs, usualMs }: Lateness): string =>
  `The consumer lag is ${plural(lag, 'record')}, and the oldest has waited ${formatDuration(Math.round(ageMs))}${usualMs === undefined ? '' : `, where ${formatDuration(Math.max(1000, Math.round(usualMs)))} or less is usual`}.`;

/** What the evidence shows, without what it means. */
export const summaryOf = (seen: Observation): string =>
  sentences(wordingOf(seen).summary(seen), seen.late && harmOf(seen.late));

/** Puts what a rule saw into words, and gives it the severity of its gravest harm. */
export function problemOf(seen: Observation, audience: Audience): Problem {
  const wording = wordingOf(seen);
  const { code, late, place } = seen;
  const [{ severity }] = gravestFirst([{ severity: wording.severity?.(seen) ?? 'info' }, ...(late ? [late] : [])]);
  const isOver = 'isOver' in seen && seen.isOver;
  return {
    code,
    severity,
    subject: wording.subject?.(seen) ?? about('group', audience.group),
    message: sentences(summaryOf(seen), wording.meaning?.(seen, audience), isOver && 'It has not happened since.'),
    remedies: wording.remedies(seen, audience).flatMap((each) => each || []),
    ...place,
  };
}

/** The fields that only a live group fills. */
export function liveFieldsOf({ members, partitions = [], fromMs, toMs }: Observation): Partial<Problem> {
  const named = [...new Map(members.map((each) => [processOf(each), each])).values()].slice(0, MOST_NAMED);
  return {
    ...(named.length > 0 && {
      members: named.map((each) => ({ id: each.id, clientId: each.clientId, host: hostOf(each) })),
    }),
    ...(partitions.length > 0 && { partitions: partitions.map(nameOfPartition) }),
    from: isoOf(fromMs),
    to: isoOf(toMs),
  };
}
