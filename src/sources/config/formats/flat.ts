import { parseEnv } from 'node:util';
import { Properties } from 'properties-file/parser';
import { invalidAt } from '../../../text/error.ts';
import { type Entry, entryOf } from '../unit.ts';

export function readProperties(
  text: string,
  file: string,
): { key: string; value: string; startingLineNumber: number }[] {
  try {
    return new Properties(text).getProperties();
  } catch (error) {
    if (!/unicode/i.test(String(error))) throw error;
    const line = text.split(/\r\n?|\n/).findIndex((each) => /(?<!\\)\\u(?![\da-f]{4})/i.test(each)) + 1;
    throw invalidAt(
      file,
      line,
      'a properties file takes \\u only before four hex digits. Double each backslash in a path.',
    );
  }
}

/** Spring starts another document at `#---`. */
export function propertyDocuments(text: string, file: string): Entry[][] {
  const breaks = text.split('\n').flatMap((line, at) => (/^[#!]---\s*$/.test(line) ? at + 1 : []));
  const documents: Entry[][] = [[]];
  for (const { key, value, startingLineNumber: line } of readProperties(text, file)) {
    while (line > breaks[documents.length - 1]) documents.push([]);
    documents[documents.length - 1].push(entryOf(key, value, line));
  }
  return documents;
}

export function variablesIn(text: string): Entry[] {
  // A Dockerfile's ENV sets them too.
  const plain = text.replace(/^[ \t]*(ENV[ \t]+)?/gm, '');
  const lineOf = new Map(plain.split('\n').map((line, at) => [line.match(/^(?:export )?(\w+)/)?.[1], at + 1]));
  return Object.entries(parseEnv(plain)).map(([name, value]) => entryOf(name, value, lineOf.get(name) ?? 1));
}
