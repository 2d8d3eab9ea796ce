import { writeFile } from 'node:fs/promises';
import { Assignment } from '../group/assignment.ts';
import { wrap } from '../report/terminal/text.ts';
import { fileError } from '../sources/read-text.ts';
import { writeYaml } from '../sources/yaml.ts';
import { isMapping } from '../text/shape.ts';
import { printable } from '../text/words.ts';

export function print(lines: readonly string[]): void {
  process.stdout.write(`${lines.join('\n')}\n`);
}

export function note(text: string): void {
  process.stderr.write(`${wrap(text, 'Note: ').join('\n')}\n`);
}

export function complain(message: string): void {
  process.stderr.write(`kafka-rebalance: ${printable(message)}\n`);
}

function printStack(error: unknown): void {
  const lines = String(error instanceof Error ? error.stack : error).split('\n');
  process.stderr.write(`${lines.map(printable).join('\n')}\n`);
}

export function printFault(error: unknown): void {
  complain('this is a fault in the program, not in your input. Please report it with these lines:');
  printStack(error);
}

/** In pieces, because assignments at the size limits outgrow the longest string. */
function* jsonPieces(value: unknown, depth: number): Generator<string> {
  const isList = Array.isArray(value);
  if (value instanceof Assignment) {
    yield '{';
    for (const [index, id] of value.members.entries()) {
      yield `${index > 0 ? ',' : ''}${JSON.stringify(id)}:${JSON.stringify(Object.fromEntries(value.partitionsOf(id)))}`;
    }
    yield '}';
  } else if (depth > 0 && (isList || isMapping(value))) {
    yield isList ? '[' : '{';
    const entries = Object.entries(value).filter(([, item]) => item !== undefined);
    for (const [index, [key, item]] of entries.entries()) {
      yield `${index > 0 ? ',' : ''}${isList ? '' : `${JSON.stringify(key)}:`}`;
      yield* jsonPieces(item, depth - 1);
    }
    yield isList ? ']' : '}';
  } else yield JSON.stringify(value);
}

export function printJson(value: unknown): void {
  let pending = '';
  for (const piece of jsonPieces(value, 3)) {
    // JSON leaves some characters raw that steer a terminal. Their escapes mean the same to a parser.
    pending += printable(piece);
    if (pending.length < 1 << 15) continue;
    process.stdout.write(pending);
    pending = '';
  }
  process.stdout.write(`${pending}\n`);
}

/** A group or a scenario, as JSON if the name asks for it. */
export const saveData = (path: string, data: unknown, flowLevel: number): Promise<void> =>
  saveFile(path, /\.json$/i.test(path) ? `${JSON.stringify(data)}\n` : writeYaml(data, flowLevel));

export async function saveFile(path: string, content: string): Promise<void> {
  await writeFile(path, content).catch((error) => Promise.reject(fileError(path, error)));
  note(`Wrote ${path}`);
}
