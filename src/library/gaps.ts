import { about, type Problem } from '../advice/finding.ts';
import { act } from '../advice/remedy.ts';
import { groupBy } from '../algorithms/group-by.ts';
import type { Listed } from '../sources/live/live-groups.ts';
import type { Survey } from '../sources/live/survey.ts';
import { count, listSome, plural, quote } from '../text/words.ts';

const remark = (message: string, fix?: string): Problem => ({
  code: 'missing-evidence',
  severity: 'info',
  subject: about('input'),
  message,
  remedies: fix === undefined ? [] : [act(fix)],
});

const ADDS = "doctor could then read each group's past commits, members and timeouts, and would not have to wait.";

/** What was not seen of the cluster, each said once. */
export function gapsIn(
  survey: Survey | undefined,
  { gaps = [], otherTypes = [] }: Partial<Listed> = {},
  missing: string[] = [],
  contradicted: string[] = survey?.history?.contradicted ?? [],
): Problem[] {
  const { gap, isCutShort } = survey?.history ?? {};
  const types = [...groupBy(otherTypes, String)].map(([type, { length }]) => `${count(length)} of type ${type}`);
  const problems: (Problem | false | undefined)[] = [
    gaps.length > 0 && {
      ...remark(`Groups may be missing: ${gaps.join('; ')}.`, 'Bring that broker back, and run this again.'),
      code: 'not-seen',
      severity: 'warning',
    },
    missing.length > 0 && {
      ...remark(
        `The cluster has no group ${listSome(missing.map(quote), 3)} that this login may see.`,
        'Check the id, and the Describe permission on it.',
      ),
      code: 'not-seen',
      severity: 'warning',
    },
    gap?.kind === 'denied' &&
      remark(
        'This login may not read the history in __consumer_offsets.',
        `Give it the Read permission on that topic. ${ADDS}`,
      ),
    gap?.kind === 'hidden' &&
      remark(
        'This cluster does not show __consumer_offsets, so it has no history to read.',
        'monitor builds a history of its own.',
      ),
    gap?.kind === 'failed' &&
      remark(
        `The history of some groups could not be read: ${gap.why}.`,
        'Run this again once that broker has recovered.',
      ),
    gap?.kind === 'throttled' &&
      remark(
        'The history of some groups could not be read in time, because a quota throttles the fetches.',
        'Raise consumer_byte_rate for this login, or for the client id kafka-rebalance.',
      ),
    contradicted.length > 0 &&
      remark(
        `The history of ${listSome(contradicted.map(quote), 3)} is not used, because the records in __consumer_offsets do not lead to the members and offsets that the coordinator shows. That can follow a long pause of the broker, and is usual on Redpanda.`,
        'monitor builds a history of its own.',
      ),
    isCutShort &&
      remark(
        '__consumer_offsets is too large to read for the whole time that was asked for. The output for each group says how much history was read.',
        'Check fewer groups at a time, so that more is read for each. If this login has a fetch quota, raise it.',
      ),
    types.length > 0 &&
      remark(
        `${plural(otherTypes.length, 'group')} ${otherTypes.length > 1 ? 'read no partitions and were' : 'reads no partitions and was'} left out: ${types.join(', ')}.`,
      ),
  ];
  return problems.filter((each): each is Problem => Boolean(each));
}
