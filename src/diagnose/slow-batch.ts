import { roundUp } from '../settings/duration.ts';
import { setting, type Verdict } from '../settings/refusals.ts';
import { nameIn, type Settings } from '../settings/settings.ts';

/** Settings under which a batch takes at most half of its time limit, when a record takes `recordMs`. */
export function slowBatchFix(settings: Settings, recordMs: number): Pick<Verdict, 'fix' | 'set'> {
  const { client, values } = settings;
  const roomyMs = roundUp(2 * recordMs);
  if (client === 'kafkajs') {
    const sessionMs = roundUp(2 * recordMs + values['heartbeat.interval.ms']);
    if (sessionMs > values['group.max.session.timeout.ms']) {
      return {
        fix: "Call the handler's heartbeat() while it works: no session that the broker accepts is long enough.",
      };
    }
    const rebalanceMs = Math.max(values['max.poll.interval.ms'], 2 * sessionMs);
    return {
      fix: `Set ${nameIn(client, 'session.timeout.ms')} to ${sessionMs} and ${nameIn(client, 'max.poll.interval.ms')} to ${rebalanceMs}, or call the handler's heartbeat() while it works.`,
      set: { 'session.timeout.ms': sessionMs, 'max.poll.interval.ms': rebalanceMs },
    };
  }
  if (client === 'librdkafka') return setting(settings, 'max.poll.interval.ms', roomyMs);
  const records = Math.floor(values['max.poll.interval.ms'] / 2 / recordMs);
  if (records < 1) {
    return {
      fix: `Set max.poll.records to 1 and max.poll.interval.ms to ${roomyMs}.`,
      set: { 'max.poll.records': 1, 'max.poll.interval.ms': roomyMs },
    };
  }
  const intervalMs = roundUp(2 * recordMs * values['max.poll.records']);
  const otherwise = intervalMs < 2 ** 31 ? `, or max.poll.interval.ms to ${intervalMs}` : '';
  return { fix: `Set max.poll.records to ${records}${otherwise}.`, set: { 'max.poll.records': records } };
}
