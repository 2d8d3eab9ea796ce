import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { resetCommand } from '../../src/diagnose/catalogue/wording.ts';
import { printable, shellWord } from '../../src/text/words.ts';

test.each(['billing', "it's  $HOME", 'a\tb', 'a\nb\r', "a\\n'\tb!", 'a\u00a0b\u202e1'])(
  'a command that is pasted from a terminal names the group %j',
  (group) => {
    const shown = printable(resetCommand(group, { topic: 't', partition: 0 }, '--to-latest'));
    const words = execFileSync('bash', ['-c', `printf '%s\\0' ${shown}`], { encoding: 'utf8' }).split('\0');
    expect(words[words.indexOf('--group') + 1]).toBe(group);
  },
);

test('a leading = is quoted, since zsh would expand it to the path of a command', () => {
  expect(['=ls', 'a=1'].map(shellWord)).toEqual(["'=ls'", 'a=1']);
});
