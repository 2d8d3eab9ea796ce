import { about, type Problem } from '../../advice/finding.ts';
import { act, type Remedy } from '../../advice/remedy.ts';
import { DEFAULT_TOLERANCE } from '../../assignors/load-aware/load-aware.ts';
import { mergeAlikeTopics } from '../../group/classes.ts';
import { measure } from '../../group/figures.ts';
import type { IndexedGroup } from '../../group/indexed-group.ts';
import { totalOf } from '../../group/traffic.ts';
import { formatDuration } from '../../text/duration.ts';
import { count, listSome, percent, perSecond, plural } from '../../text/words.ts';
import { balancedByWork, flowsOf, HEADROOM, hotFlows, partitionName, SPREAD_THE_KEY, topicOf } from '../work.ts';
import { lagNow, nameOfReader, type Reader, wasCaughtUp } from './readers.ts';
import { nameOfTrack } from './window.ts';

export function stalledProblem(stalled: Reader[], all: Reader[], intervalMs: number): Problem {
  const [worst] = stalled.toSorted((left, right) => lagNow(right) - lagNow(left));
  const readsOn = all.some((each) => each !== worst && each.member === worst.member);
  const partitions = listSome(worst.tracks.map(nameOfTrack), 3);
  const others =
    stalled.length > 1
      ? ` ${listSome(stalled.filter((each) => each !== worst).map(nameOfReader), 3)} did not commit either.`
      : '';
  return {
    code: 'stalled',
    severity: 'error',
    subject: about('member', worst.member),
    message: `${nameOfReader(worst)} has committed nothing on ${partitions} for ${formatDuration(worst.stillMs)}, with ${plural(lagNow(worst), 'record')} waiting. A commit is due at least every ${formatDuration(intervalMs)}.${readsOn ? ' It reads its other partitions.' : ''}${others}`,
    remedies: [
      act(
        readsOn
          ? `Look for a partition that is paused, or a record that is retried without end, from offset ${worst.tracks[0].commits.at(-1)} of ${nameOfTrack(worst.tracks[0])}.`
          : 'It still heartbeats, so its handler hangs, or is in one very long batch. Find what it waits for, by a thread dump or its log. Restarting it hands its partitions on.',
      ),
    ],
  };
}

/** `speed` is the records a second that a member can handle, where that is known. */
export function behindProblem(
  behind: Reader[],
  all: Reader[],
  group: IndexedGroup,
  speed: number | undefined,
): Problem {
  const [worst] = behind.toSorted((left, right) => right.inRate - left.inRate);
  const handles =
    worst.outRate === undefined
      ? `has committed nothing for ${formatDuration(worst.stillMs)}`
      : `handles ${perSecond(worst.outRate)}`;
  const more = behind.length > 1 ? ` ${plural(behind.length - 1, 'other member')} lost ground too.` : '';
  const seen = `${nameOfReader(worst)} gets ${perSecond(worst.inRate)} records a second and ${handles}, and is ${count(lagNow(worst))} behind.${more}`;
  const { message, ...cause } = causeOf(worst, all, group, speed);
  return { severity: 'error', subject: about('member', worst.member), ...cause, message: `${seen} ${message}` };
}

type Cause = Pick<Problem, 'code' | 'message' | 'remedies'> & Partial<Problem>;

function causeOf(worst: Reader, all: Reader[], group: IndexedGroup, speed: number | undefined): Cause {
  const quicker = all.find((each) => wasCaughtUp(each) && each.outRate && each.inRate > 1.2 * Number(worst.outRate));
  if (quicker && quicker.inRate > 0.8 * worst.inRate) {
    return {
      code: 'lag-on-one-member',
      message: `${nameOfReader(quicker)} keeps up with ${perSecond(quicker.inRate)}, so this member or its records are slower.`,
      remedies: [act('Compare its host with the others, and look for costly records in its partitions.')],
    };
  }
  if (!group.traffic || group.members.length === 0)
    return { code: 'falling-behind', message: '', remedies: [act('Run more consumers, or speed up the handler.')] };
  const classes = mergeAlikeTopics(group);
  const flows = flowsOf(group, classes);
  const [hot] = hotFlows(group, classes, DEFAULT_TOLERANCE);
  const total = totalOf(flows.map(({ work }) => work));
  const [now, best] = [measure(group, group.claims.owners), balancedByWork(group, DEFAULT_TOLERANCE)].map(
    ({ work }) => (Number(work?.peak) * total) / group.members.length,
  );
  const isSkewed = flows[0].work > 1.5 * flows[flows.length - 1].work;
  const balance: Remedy = { kind: 'balance', what: isSkewed ? 'work' : 'totals' };
  const mayGain = now > (1 + DEFAULT_TOLERANCE) * best;
  const gain = `Moving partitions would bring the busiest member down to ${perSecond(best)}.`;
  if (hot) {
    const alone = `${partitionName(group, hot.partition)} alone gets ${perSecond(hot.work)}, which is ${percent(hot.share)} of the traffic.`;
    const isTooMuch = speed === undefined ? !mayGain : hot.work >= speed;
    if (isTooMuch || (mayGain && best < (speed ?? Infinity)))
      return {
        code: 'hot-partition',
        subject: about('topic', topicOf(group, hot.partition)),
        message: `${alone} ${isTooMuch ? 'No assignment can help.' : gain}`,
        remedies: isTooMuch
          ? [act(SPREAD_THE_KEY)]
          : [balance, act(`If one member cannot carry it alone: ${SPREAD_THE_KEY}`)],
      };
  }
  if (mayGain && best < (speed ?? Infinity)) return { code: 'uneven-load', message: gain, remedies: [balance] };
  return {
    code: 'falling-behind',
    ...shortfall(
      flows.map(({ work }) => work),
      group.members.length,
      speed,
    ),
  };
}

/** `rates` are the partitions', the highest first. */
function shortfall(rates: number[], members: number, speed: number | undefined): Pick<Problem, 'message' | 'remedies'> {
  const total = totalOf(rates);
  if (speed === undefined)
    return {
      message: '',
      remedies: [act('Run more members, or speed up the handler. With --processing, this gives the number.')],
    };
  const usable = speed / (1 + HEADROOM);
  const busy = rates.filter((rate) => rate > 0).length;
  const message = `The group gets ${perSecond(total)} a second, and ${plural(members, 'member')} can handle ${perSecond(members * speed)} at best, at ${formatDuration(1000 / speed)} a record.`;
  const spare = `which leaves room for ${percent(HEADROOM)} more traffic`;
  const each = Math.floor(usable / (total / busy));
  if (each === 0 || rates[0] >= speed) {
    const needed = Math.ceil(total / usable);
    const fix = `Add partitions up to ${count(Math.max(needed, busy + 1))} and run a member for each, ${spare}. Or bring a record down to ${formatDuration(1000 / (1 + HEADROOM) / rates[0])}.`;
    return {
      message: `${message} With ${plural(busy, 'partition')}, no number of members is enough.`,
      remedies: [act(fix)],
    };
  }
  const needed = Math.max(members + 1, Math.ceil(busy / each));
  return {
    message,
    remedies: [act(`Run ${plural(needed, 'member')}, ${spare}. tune proves a number on the simulator.`)],
  };
}
