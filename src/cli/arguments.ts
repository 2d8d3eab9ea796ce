import { existsSync, statSync } from 'node:fs';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { CLIENTS } from '../profiles/clients.ts';
import { parseDuration } from '../text/duration.ts';
import { invalid } from '../text/error.ts';
import { parseFraction } from '../text/words.ts';

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Give a whole number, 0 or more.');
  return Number(text);
}

export function repeatable<T>(parse: (text: string) => T): (text: string, earlier: T[] | undefined) => T[] {
  return (text, earlier = []) => [...earlier, parse(text)];
}

export function keyAndValue(text: string, example: string): [string, string] {
  const [, key, value] = text.match(/^([^=]+)=(.*)$/) ?? [];
  if (key === undefined) throw new InvalidArgumentError(`Write it like ${example}.`);
  return [key.trim(), value.trim()];
}

export function addExamples(command: Command, examples: string[]): Command {
  return command.addHelpText('after', `\nExamples:\n${examples.map((line) => `  ${line}`).join('\n')}`);
}

/** A slip such as `--html group.yaml` must not replace what it was meant to read. */
export function refuseOverwritingInput(outputs: (string | undefined)[], inputs: (string | undefined)[]): void {
  const identity = (path: string | undefined): string | undefined => {
    const stats = path !== undefined && existsSync(path) ? statSync(path, { bigint: true }) : undefined;
    return stats?.isFile() ? `${stats.dev} ${stats.ino}` : undefined;
  };
  const read = inputs.map(identity).filter(Boolean);
  const clash = outputs.find((output) => read.includes(identity(output)));
  if (clash) throw invalid(`${clash} is also the input, and would be lost. Write to another file.`);
}

export function fraction(text: string): number {
  const part = parseFraction(text);
  if (part === undefined) throw new InvalidArgumentError('Give a percentage, such as 20%.');
  return part;
}

export function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError('Give a time with its unit, such as 800ms or 1m30s.');
  return ms;
}

export const clientOption = (help = 'the Kafka client or framework, if it was not detected correctly'): Option =>
  new Option('--client <name>', help).choices(CLIENTS);

export const failOnOption = (choices: readonly string[]): Option =>
  new Option('--fail-on <least>', 'the lowest severity that gives exit status 1').choices(choices).default('error');
