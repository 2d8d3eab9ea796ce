import { placeOf } from '../../advice/finding.ts';
import { groupBy } from '../../algorithms/group-by.ts';
import type { Check } from '../../diagnose/settings/check.ts';
import type { ConsumerConfig } from '../../diagnose/settings/consumer-config.ts';
import { listSome } from '../../text/words.ts';
import { summaryOf } from '../check-summary.ts';
import { CONSUMER_TITLES, consumerCells } from '../consumers.ts';
import { showFindings } from './findings.ts';
import { andMore, paragraphs, table, wrap } from './text.ts';

const MOST_CONSUMERS = 20;
const MOST_FINDINGS = 50;
const MOST_PLACES = 3;

/** Each remark once, with all the consumers that it fits. */
function saidOnce(remarks: Check['findings']): Check['findings'] {
  const wordsOf = ({ message }: Check['findings'][number]): string => message.replace(/^In [^:]+: /, '');
  return [...groupBy(remarks, (each) => `${each.code}\n${wordsOf(each)}\n${each.fix}`).values()].map((alike) => {
    if (alike.length === 1) return alike[0];
    const names = listSome([...new Set(alike.flatMap(({ consumer }) => consumer ?? []))]);
    const places = new Map(alike.flatMap(({ evidence = [] }) => evidence.map((at) => [placeOf(at), at])));
    const message = `In ${names}: ${wordsOf(alike[0])}`;
    return { ...alike[0], message, evidence: [...places.values()].slice(0, MOST_PLACES) };
  });
}

const showSome = (findings: Check['findings']): string[] =>
  findings.length > 0
    ? [...showFindings(findings.slice(0, MOST_FINDINGS), ''), ...andMore(findings.length - MOST_FINDINGS, 'finding')]
    : [];

export function showCheck(consumers: ConsumerConfig[], check: Check & { ignored: number }): string[] {
  const { findings } = check;
  const rows = consumers.slice(0, MOST_CONSUMERS).map(consumerCells);
  const remarks = [
    consumers.some(({ guessed }) => guessed) && 'If the client was not detected correctly, name it with --client.',
    summaryOf(check),
  ]
    .filter(Boolean)
    .join(' ');
  // A folder is checked as a gate, where what fails the build comes first.
  const isGate = consumers.some(({ service }) => service !== undefined);
  const isRemark = ({ severity, consumer }: Check['findings'][number]): boolean =>
    severity === 'info' && consumer !== null;
  return paragraphs([
    isGate ? showSome(findings.filter((each) => !isRemark(each))) : [],
    rows.length > 0 ? [...table(CONSUMER_TITLES, rows), ...andMore(consumers.length - MOST_CONSUMERS, 'consumer')] : [],
    remarks ? wrap(remarks) : [],
    showSome(isGate ? saidOnce(findings.filter(isRemark)) : findings),
  ]);
}
