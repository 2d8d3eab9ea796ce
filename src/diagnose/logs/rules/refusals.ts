// Where the broker gives its own reason, that is the cause.

import { act } from '../../../advice/remedy.ts';
import { KAFKA_ERRORS } from '../../../profiles/logs/kafka-errors.ts';
import { sentences } from '../../../text/words.ts';
import { largestFirst } from '../../catalogue/wording.ts';
import { splitAtGaps } from '../../members/departure.ts';
import { type LogEvent, since } from '../log-event.ts';
import { causeEvent, NEAR_MS, statedReason } from '../logged-rebalance.ts';
import { type ClusterRule, whereIn } from './cluster.ts';
import { eventsOf, LASTING_MS, namesIn, type RuleInput, type RuleResult, spanOf, timesIn } from './rule.ts';

const refusalOf = ({ error }: LogEvent) => error && KAFKA_ERRORS[error].refusal;

/** One finding for each error with which the broker turned a member away. */
export function refusals(log: RuleInput): RuleResult[] {
  const [refused, fatal] = [eventsOf(log, 'refused', 'fatal').filter(refusalOf), eventsOf(log, 'fatal')];
  return largestFirst(refused, ({ error }) => error).flatMap(([error, events]): RuleResult | [] => {
    const last = events[events.length - 1];
    const refusal = refusalOf(last);
    if (!refusal) return [];
    const hasRecovered = log.worksAfter(last);
    const stops = fatal.filter((stop) =>
      stop.error ? stop.error === error : stop.process === last.process && Math.abs(since(last, stop)) <= NEAR_MS,
    );
    const hasStopped = stops.length > 0 && !hasRecovered;
    const hasLasted = splitAtGaps(events, LASTING_MS).some((run) => spanOf(run) >= LASTING_MS);
    const isHarm = hasStopped || !refusal.mayPass;
    return {
      code: hasStopped ? 'consumer-stopped' : 'broker-refuses',
      severity: hasRecovered && !hasLasted ? 'info' : !hasRecovered && isHarm ? 'error' : 'warning',
      message: sentences(
        `${log.where}, the broker answered ${namesIn(events)} with ${error} ${timesIn(events)}: ${refusal.means}.`,
        hasRecovered
          ? 'It joined the group after that.'
          : hasStopped
            ? 'The consumer stopped, and the log shows no restart.'
            : 'These lines do not show that it got past that.',
      ),
      remedies: [act(refusal.fix)],
      shownBy: events,
      accountsFor: hasRecovered ? stops.filter((stop) => stop.error) : stops,
    };
  });
}

/** The coordinator keeps each group in __consumer_offsets, and starts the rebalance over when it cannot write there. */
export const offsetsTopicFails: ClusterRule = (all) => {
  const hit = all.flatMap((log) => {
    const unstored = log.rebalances.filter((each) => statedReason(each)?.includes('when storing group assignment'));
    const failures = eventsOf(log, 'offsets-topic-failed');
    return unstored.length + failures.length > 0 ? { log, unstored, failures } : [];
  });
  if (hit.length === 0) return undefined;
  const [unstored, failures] = [hit.flatMap((each) => each.unstored), hit.flatMap((each) => each.failures)];
  const groupLogs = hit.map(({ log }) => log);
  const refusal = failures.map(refusalOf).find(Boolean);
  const isLast = hit.some(({ log, unstored }) => unstored.some((each) => each === log.rebalances.at(-1)));
  const last = failures.at(-1);
  const hasPassed =
    !isLast && (!last || all.some(({ events }) => events.some((each) => each.kind === 'end' && since(last, each) > 0)));
  return {
    code: 'coordinator-trouble',
    severity: !hasPassed && (isLast || spanOf(failures) >= LASTING_MS) ? 'error' : 'warning',
    message: sentences(
      `${whereIn(groupLogs)}, the coordinator could not write to its topic${refusal ? `: ${refusal.means}` : ', __consumer_offsets'}.`,
      unstored.length > 0 &&
        `The broker's own reason for rebalancing ${timesIn(unstored)} is "${statedReason(unstored[0])}".`,
      hasPassed ? 'A later rebalance ended.' : 'For as long as that lasts, members can neither join nor commit.',
    ),
    remedies: [
      act(
        refusal?.fix ??
          "Look in that broker's log for the error in writing to __consumer_offsets, and check that topic's leaders and replicas.",
      ),
      act("The consumers' settings are not the cause."),
    ],
    shownBy: [...failures.slice(0, 2), ...unstored.map(causeEvent), ...failures],
    accountsFor: unstored.map(causeEvent),
    groupLogs,
  };
};
