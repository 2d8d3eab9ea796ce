import { placeOf } from '../advice/finding.ts';
import { type Check, labelOf } from '../diagnose/settings/check.ts';
import type { ConsumerConfig } from '../diagnose/settings/consumer-config.ts';
import { listSome } from '../text/words.ts';

export const CONSUMER_TITLES = ['Consumer', 'Client', 'From'];

export function consumerCells(consumer: ConsumerConfig): string[] {
  const { settings, framework, guessed, at } = consumer;
  const client = `${settings.profile.title}${framework ? ` in ${framework}` : ''}${guessed ? ' (a guess)' : ''}`;
  return [labelOf(consumer), client, placeOf(at)];
}

export const notRead = (unread: Check['unread']): string =>
  `No value was read for ${listSome([...new Set(unread.map(({ setting }) => setting))], 4)}, so it is not known whether members stay within their timeouts.`;

export function verdictOn({ findings, inDoubt, unread }: Check): string {
  if (inDoubt) return 'Not everything could be checked.';
  if (unread.length > 0) return notRead(unread);
  return findings.every(({ severity }) => severity === 'info')
    ? "No errors and no warnings in the settings. The handlers' logic is not checked."
    : '';
}
