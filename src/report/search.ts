import { compareNames } from '../text/words.ts';

/** Those that have every word of the query in their text, or else those that have any. Letter case does not count. */
export function matching<Item>(items: readonly Item[], query: string, textOf: (item: Item) => string): Item[] {
  const words = query
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const texts = items.map((item) => (words.length > 0 ? textOf(item).toLowerCase() : ''));
  const withAll = items.filter((_, at) => words.every((word) => texts[at].includes(word)));
  return withAll.length > 0 ? withAll : items.filter((_, at) => words.some((word) => texts[at].includes(word)));
}

/** `orders-7`, `orders 7` or `orders:7`, where that topic is among `topics`. */
export function partitionIn(query: string, topics: Iterable<string>): { topic: string; number: number } | undefined {
  const [, name, number] = query.trim().match(/^(.{0,248}[^\s:/#[])(?:-|[\s:/#[]+)(\d{1,8})\]?$/) ?? [];
  const all = [...topics];
  const topic = all.find((each) => each === name) ?? all.find((each) => each.toLowerCase() === name?.toLowerCase());
  return topic === undefined ? undefined : { topic, number: Number(number) };
}

/** Names cut to `width`, each around the place where it differs from those most like it. */
export function distinctLabels(names: readonly string[], width: number): Map<string, string> {
  const sorted = names.toSorted(compareNames);
  const sharedWith = (name: string, other = ''): number => {
    let length = 0;
    while (length < name.length && name[length] === other[length]) length++;
    return length;
  };
  const taken = new Set<string>();
  return new Map(
    sorted.map((name, at) => {
      const shared = Math.max(sharedWith(name, sorted[at - 1]), sharedWith(name, sorted[at + 1]));
      const head = width >> 2;
      const from = Math.min(name.length - (width - head - 1), shared - ((width - head) >> 1));
      const kept =
        name.length <= width ? name : shared < width - 4 ? name : `${name.slice(0, head)}…${name.slice(from)}`;
      const cut = kept.length > width ? `${kept.slice(0, width - 1)}…` : kept;
      const label = taken.has(cut) ? `${cut.slice(0, -String(at).length - 1)}#${at}` : cut;
      taken.add(label);
      return [name, label];
    }),
  );
}
