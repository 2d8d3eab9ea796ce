import yaml from 'js-yaml';
import type { ErrorCode } from '../text/error.ts';
import { invalidAt, KafkaRebalanceError, type Path } from '../text/error.ts';
import { count } from '../text/words.ts';
import { firstLineOf } from './line-numbers.ts';
import { expandedSize, MOST_VALUES } from './yaml-aliases.ts';
import { Faults } from './yaml-faults.ts';
import type { Lines } from './yaml-lines.ts';
import { recordLines } from './yaml-lines.ts';

const { null: nullType, merge } = (yaml as unknown as { types: Record<string, yaml.Type> }).types;

/** Only numbers that print back as they were typed, so that the name `007` or `1e3` stays that name. */
const plainNumber = new yaml.Type('tag:yaml.org,2002:float', {
  kind: 'scalar',
  resolve: (text: string) => Number.isFinite(Number(text)) && String(Number(text)) === text,
  construct: Number,
});
const schema = yaml.FAILSAFE_SCHEMA.extend({ implicit: [nullType, plainNumber, merge] });

/** Undoes what copying from a page or a chat adds: code fences, `//` comment lines, no-break spaces. All else keeps its place. */
export function withoutPasteMarks(text: string): string {
  return text.replace(/^[ \t]*(?:```|\/\/).*$/gm, (mark) => ' '.repeat(mark.length)).replaceAll('\u00a0', ' ');
}

/** Every document in a YAML or JSON text. Errors never quote the text, which may hold a password. */
export function loadDocuments(text: string, file: string, lines?: Lines, faults = new Faults(text)): unknown[] {
  const record = lines && recordLines(lines);
  const listener = (event: yaml.EventType, state: yaml.State): void => {
    faults.listen(event, state);
    record?.(event, state);
  };
  try {
    const documents = yaml.loadAll(text, null, { schema, listener }).filter((document) => document != null);
    if (!text.includes('*') || expandedSize(documents) <= Math.max(MOST_VALUES, text.length)) return documents;
  } catch (error) {
    if (!(error instanceof yaml.YAMLException)) throw error;
    const { line, message } = faults.of(error);
    throw invalidAt(file, line, `this is not valid YAML or JSON: ${message}`);
  }
  const message = `its aliases stand for more than the limit of ${count(MOST_VALUES)} values. Use fewer.`;
  throw invalidAt(file, firstLineOf(text), message, 'LIMIT_EXCEEDED');
}

const NOT_THE_FILES: ErrorCode[] = ['INVALID_OVERRIDE', 'UNKNOWN_STRATEGY', 'ASSIGNOR_FAULT'];

/** Reads one document with `parse`, and gives its errors a file and a line. */
export function readYaml<T>(
  pasted: string,
  file: string,
  parse: (value: unknown) => T,
  ifEmpty = 'Add topics and members.',
): T {
  const text = withoutPasteMarks(pasted);
  const faults = new Faults(text);
  const documents = loadDocuments(text, file, undefined, faults);
  const joined = faults.joinedEntries;
  if (joined) throw invalidAt(file, joined.line, joined.message);
  if (documents.length === 0)
    throw invalidAt(file, 1, `${pasted.trim() === '' ? 'this is empty' : 'the file has only comments'}. ${ifEmpty}`);
  if (documents.length > 1) throw invalidAt(file, separatorIn(text), 'a second YAML document starts here. Keep one.');
  try {
    return parse(documents[0]);
  } catch (error) {
    if (!(error instanceof KafkaRebalanceError) || NOT_THE_FILES.includes(error.code)) throw error;
    // A missing key belongs beside the first one. A deeper path that the text lacks came from an override.
    const { path = [], message, code } = error;
    throw invalidAt(file, lineOf(text, path) ?? (path.length > 1 ? undefined : firstLineOf(text)), message, code);
  }
}

/** The line of the mark that ends the first document. */
function separatorIn(text: string): number {
  const first = firstLineOf(text);
  return text.split(/\r\n?|\n/).findIndex((line, at) => at >= first && /^(---|\.\.\.)/.test(line)) + 1;
}

/** Parses again with positions, which only an error needs. Ends at the deepest step that the text has. */
function lineOf(text: string, path: Path): number | undefined {
  const lines: Lines = new Map();
  let holder = loadDocuments(text, '', lines)[0] as Record<string, unknown>;
  let line: number | undefined;
  for (const step of path) {
    line = lines.get(holder)?.get(String(step)) ?? line;
    holder = holder?.[step] as Record<string, unknown>;
  }
  return line;
}

export function writeYaml(value: unknown, flowLevel: number): string {
  return yaml.dump(value, { flowLevel, noRefs: true, lineWidth: -1, skipInvalid: true });
}
