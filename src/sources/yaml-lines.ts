import type yaml from 'js-yaml';

/** For each mapping and list, the line of each key or position. */
export type Lines = Map<object, Map<string, number>>;

interface Node {
  value: unknown;
  line: number;
}

/** A listener for the parser that fills `lines`. */
export function recordLines(lines: Lines): (event: yaml.EventType, state: yaml.State) => void {
  const open: Node[][] = [[]];
  return (event, { result: value, line: lastLine }) => {
    if (event === 'open') return void open.push([]);
    const children = open.pop() as Node[];
    const isWrapper = children.length === 1 && children[0].value === value;
    const node = isWrapper ? children[0] : { value, line: children[0]?.line ?? lastLine + 1 };
    open[open.length - 1].push(node);
    if (isWrapper || children.length === 0 || typeof value !== 'object' || value === null) return;
    const keyed = Array.isArray(value)
      ? children.map(({ line }, at): [string, number] => [String(at), line])
      : children.flatMap(({ value: key, line }, at): [string, number][] =>
          at % 2 === 0 && typeof key !== 'object' ? [[String(key), line]] : [],
        );
    lines.set(value, new Map(keyed));
  };
}
