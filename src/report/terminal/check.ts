import { type Check, labelOf } from '../../diagnose/check.ts';
import type { ConsumerConfig } from '../../diagnose/consumer-config.ts';
import { plural } from '../../text/words.ts';
import { showFindings } from './findings.ts';
import { table, wrap } from './text.ts';

const MOST_CONSUMERS = 20;
const MOST_FINDINGS = 50;

export function showCheck(consumers: ConsumerConfig[], { findings, inDoubt }: Check): string[] {
  const rows = consumers.slice(0, MOST_CONSUMERS).map((consumer) => {
    const { settings, framework, guessed, at } = consumer;
    const client = `${settings.profile.title}${framework ? ` in ${framework}` : ''}${guessed ? ' (a guess)' : ''}`;
    return [labelOf(consumer), client, `${at.file}:${at.line}`];
  });
  const more = (amount: number, noun: string): string[] =>
    amount > 0 ? [`... and ${plural(amount, `more ${noun}`)}. --json lists them all.`] : [];
  const verdict = inDoubt
    ? 'Not everything could be judged.'
    : findings.every(({ severity }) => severity === 'info') && 'No errors and no warnings.';
  const remarks = [consumers.some(({ guessed }) => guessed) && '--client overrides a guess.', verdict]
    .filter(Boolean)
    .join(' ');
  return [
    rows.length > 0
      ? [...table(['Consumer', 'Client', 'From'], rows), ...more(consumers.length - MOST_CONSUMERS, 'consumer')]
      : [],
    remarks ? wrap(remarks) : [],
    findings.length > 0
      ? [...showFindings(findings.slice(0, MOST_FINDINGS), ''), ...more(findings.length - MOST_FINDINGS, 'finding')]
      : [],
  ]
    .filter((block) => block.length > 0)
    .flatMap((block, at) => (at > 0 ? ['', ...block] : block));
}
