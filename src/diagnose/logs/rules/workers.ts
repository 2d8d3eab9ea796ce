// The group of Kafka Connect's workers shares out connectors and tasks. It reads no records.

import { act } from '../../../advice/remedy.ts';
import { sentences } from '../../../text/words.ts';
import { splitAtGaps } from '../../members/departure.ts';
import { THRESHOLDS } from '../../thresholds.ts';
import { causeEvent } from '../logged-rebalance.ts';
import { agreeing, type LogRule, namesIn, timesIn } from './rule.ts';

export const removedWorkers: LogRule = (log) => {
  const removed = log.departures.filter((each) => each.cause !== 'member-left' && !log.explained.has(each));
  if (removed.length === 0) return undefined;
  const isBlocked = removed.some(({ cause, late }) => late || cause === 'poll-timeout');
  const isLoop = splitAtGaps(removed, THRESHOLDS.recentMs).some(({ length }) => length >= THRESHOLDS.rounds);
  return {
    code: 'thrown-out',
    severity: isLoop ? 'error' : 'warning',
    message: sentences(
      `${log.where}, the Connect ${agreeing(removed, 'worker', 'workers')} ${namesIn(removed)} dropped out ${timesIn(removed)}, which stops its connectors and tasks until they are assigned again.`,
      isBlocked
        ? "The worker's herder thread was busy for longer than rebalance.timeout.ms. This group reads no records, so a consumer's settings do not apply, whatever the line suggests."
        : "No heartbeat arrived within the worker's session.timeout.ms, as after a crash, a long pause or a lost network.",
    ),
    remedies: isBlocked
      ? [
          act('Look for a connector or task that is slow to start, stop or reconfigure, just before that line.'),
          act("If it needs that long, raise rebalance.timeout.ms in the worker's own settings. The default is 60s."),
        ]
      : [act("Check the worker's restarts and garbage collection, and its connection to the brokers.")],
    shownBy: removed.map(causeEvent),
    explains: removed,
  };
};
