import { isMap, isSeq, type Pair, type ParsedNode, parseDocument, type YAMLMap, type YAMLSeq } from 'yaml';
import { isMapping } from '../text/shape.ts';
import { withoutPasteMarks, writeYaml } from './yaml.ts';

export interface Splice {
  from: number;
  to: number;
  insert: string;
}

type Collection = YAMLMap.Parsed | YAMLSeq.Parsed;

const same = (left: unknown, right: unknown): boolean =>
  left === right || JSON.stringify(left) === JSON.stringify(right);
const idOf = (item: unknown): unknown => (isMapping(item) ? item.id : item);
/** A member with nothing but its id is written as that id. */
const short = (value: unknown): unknown =>
  Array.isArray(value) ? value.map(short) : isMapping(value) && same(Object.keys(value), ['id']) ? value.id : value;

/**
 * What must change in a YAML or JSON text that was read as `before`, for it to read as `after`. All else stays as it was
 * typed. A short form or an alias is written out where something in it changes.
 */
export function splicesFor(typed: string, before: unknown, after: unknown): Splice[] {
  const text = withoutPasteMarks(typed);
  const isJson = /^\s*\{/.test(text);
  const inline = (value: unknown): string =>
    isJson
      ? JSON.stringify(short(value))
      : writeYaml(short(value), 0)
          .trim()
          .replace(/\{(?!\})/g, '{ ')
          .replace(/(?<!\{)\}/g, ' }');
  const lineStart = (at: number): number => text.lastIndexOf('\n', at - 1) + 1;
  const lineEnd = (at: number): number => (text.includes('\n', at - 1) ? text.indexOf('\n', at - 1) : text.length);
  const spanOf = (item: ParsedNode | Pair<ParsedNode, ParsedNode | null>): [number, number] =>
    'range' in item ? [item.range[0], item.range[1]] : [item.key.range[0], (item.value ?? item.key).range[1]];

  function replace(node: ParsedNode, value: unknown): Splice[] {
    const [from, end] = node.range;
    const to = text[end - 1] === '\n' ? end - 1 : end;
    // A block list may stand at its key's own indent, where nothing else can.
    const lead = isSeq(node) && !node.flow ? '  ' : from === end ? ' ' : '';
    return [{ from, to, insert: lead + inline(value) }];
  }

  /** Takes out the items at `gone` and appends `added`, in the collection's own style. */
  function reshape(node: Collection, gone: Set<number>, added: string[]): Splice[] {
    const spans = node.items.map((item) => spanOf(item as ParsedNode));
    const lastKept = spans.findLastIndex((_, at) => !gone.has(at));
    const cuts = [...gone].map((at): Splice => {
      const [from, to] = spans[at];
      if (node.flow)
        return at < lastKept ? { from, to: spans[at + 1][0], insert: '' } : { from: spans[at - 1][1], to, insert: '' };
      const isAfterDash = isMap(node) && text.slice(lineStart(from), from).trim() !== '';
      return isAfterDash
        ? { from, to: spans[at + 1][0], insert: '' }
        : { from: lineStart(from) - 1, to: lineEnd(to), insert: '' };
    });
    const indent = ' '.repeat(node.range[0] - lineStart(node.range[0])) + (isSeq(node) ? '- ' : '');
    const end = node.flow ? spans[spans.length - 1][1] : lineEnd(spans[spans.length - 1][1]);
    const insert = added.map((item) => (node.flow ? `, ${item}` : `\n${indent}${item}`)).join('');
    return [...cuts, ...(insert ? [{ from: end, to: end, insert }] : [])];
  }

  function patch(node: ParsedNode, old: unknown, value: unknown): Splice[] {
    if (same(old, value)) return [];
    if (isMap(node) && isMapping(value) && node.items.length > 0 && !node.anchor) {
      const had = isMapping(old) ? old : {};
      const keys = node.items.map(({ key }) => String(key));
      const gone = new Set(
        [...keys.keys()].filter((at) => had[keys[at]] !== undefined && value[keys[at]] === undefined),
      );
      const added = Object.entries(value).filter(
        ([key, each]) => !keys.includes(key) && each !== undefined && !same(had[key], each),
      );
      const inner = node.items.flatMap((pair, at) =>
        value[keys[at]] === undefined || !pair.value
          ? []
          : patch(pair.value as ParsedNode, had[keys[at]], value[keys[at]]),
      );
      if (gone.size < keys.length)
        return [
          ...inner,
          ...reshape(
            node as Collection,
            gone,
            added.map(([key, each]) => `${inline(key)}: ${inline(each)}`),
          ),
        ];
    }
    if (isSeq(node) && Array.isArray(old) && Array.isArray(value) && old.length === node.items.length && !node.anchor) {
      const isById = old.every((item) => idOf(item) !== undefined) && new Set(old.map(idOf)).size === old.length;
      const keyOf = (item: unknown, at: number): unknown => (isById ? idOf(item) : at);
      const [now, was] = [new Map(value.map((item, at) => [keyOf(item, at), item])), new Set(old.map(keyOf))];
      const gone = new Set([...old.keys()].filter((at) => !now.has(keyOf(old[at], at))));
      const inner = old.flatMap((item, at) =>
        gone.has(at) ? [] : patch(node.items[at] as ParsedNode, item, now.get(keyOf(item, at))),
      );
      const added = value.filter((item, at) => !was.has(keyOf(item, at)));
      const keepsOrder = same([...old.filter((_, at) => !gone.has(at)), ...added].map(idOf), value.map(idOf));
      if (gone.size < old.length && keepsOrder)
        return [...inner, ...reshape(node as Collection, gone, added.map(inline))];
    }
    return replace(node, value);
  }

  const { contents } = parseDocument(text, { schema: 'failsafe' });
  return patch(contents as ParsedNode, before, after).sort(
    (left, right) => left.from - right.from || left.to - right.to,
  );
}

export function applySplices(text: string, splices: readonly Splice[]): string {
  const pieces = splices.map(
    ({ from, insert }, at) => text.slice(splices[at - 1]?.to ?? 0, Math.max(0, from)) + insert,
  );
  return pieces.join('') + text.slice(splices.at(-1)?.to ?? 0);
}
