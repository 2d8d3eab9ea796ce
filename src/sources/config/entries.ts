import { parseEnv } from 'node:util';
import { getProperties } from 'properties-file';
import { isMapping } from '../../text/shape.ts';
import { loadDocuments, withoutPasteMarks } from '../yaml.ts';

export type Entries = [name: string, value: string][];

const MOST_DEPTH = 12;

export function readProperties(text: string): Entries {
  return Object.entries(getProperties(text));
}

/** Nested keys joined by dots. A YAML alias can repeat a mapping endlessly, so each is read once. */
function flatten(value: unknown, name: string, depth: number, seen: Set<unknown>): Entries {
  if (typeof value !== 'object' || value === null) return value == null ? [] : [[name, String(value)]];
  if (depth > MOST_DEPTH || seen.has(value)) return [];
  seen.add(value);
  const inside = (item: unknown, key: string): Entries =>
    flatten(item, name && key ? `${name}.${key}` : name + key, depth + 1, seen);
  if (isMapping(value)) {
    // A Kubernetes manifest lists variables as { name, value }.
    if (typeof value.name === 'string' && 'value' in value) return inside(value.value, value.name);
    return Object.entries(value).flatMap(([key, item]) => inside(item, key));
  }
  const items = value as unknown[];
  if (items.some((item) => typeof item === 'object')) return items.flatMap((item) => inside(item, ''));
  // A Compose file lists them as NAME=value.
  return items.some((item) => /^[A-Z_]+=/.test(String(item))) ? readEnv(items.join('\n')) : [[name, items.join()]];
}

function readEnv(text: string): Entries {
  return Object.entries(parseEnv(text.replace(/^[ \t]+/gm, ''))) as Entries;
}

/** The names and values in a properties, env, YAML or JSON file: one list per document. The content tells the format. */
export function readEntries(text: string, file: string): Entries[] {
  const plain = withoutPasteMarks(text).replace(/\r\n?/g, '\n');
  const assigns = /^[ \t]*(?:export )?[\w.[\]-]+[ \t]*=/m.test(plain);
  if (
    /^\s*\{/.test(plain) ||
    /^[ \t]*[\w.-]+:[ \t]*\n[ \t]+\S/m.test(plain) ||
    (!assigns && /^[\w."'-]+: /m.test(plain))
  ) {
    return loadDocuments(plain, file).map((document) => flatten(document, '', 0, new Set()));
  }
  const isEnv = /^[ \t]*(?:export )?[A-Z\d_]*KAFKA_[A-Z\d_]+[ \t]*=/m.test(plain);
  return isEnv ? [readEnv(plain)] : plain.split(/^[#!]---[ \t]*$/m).map(readProperties);
}
