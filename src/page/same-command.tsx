import type { JSX } from 'preact';
import { NO_FILE } from '../report/html/content.ts';
import { shellWord } from '../text/words.ts';

/** The command that gives what the page shows, and what to do before running it. */
export interface SameCommand {
  first: string;
  line: string;
}

/** `download` is the file that the command runs on, where no options give the page's input. */
export function sameCommand(words: string[], download?: string): SameCommand {
  const saving = words.some((word) => word === NO_FILE || word === `log=${NO_FILE}`);
  return {
    first: download ? `download ${download} and ` : saving ? `save the input as ${NO_FILE} and ` : '',
    line: ['kafka-rebalance', ...words].map(shellWord).join(' '),
  };
}

export const CommandOffer = ({ first, line }: SameCommand): JSX.Element => (
  <p class="muted">
    For the same figures, {first}run <kbd>{line}</kbd>
  </p>
);
