import type { Sign } from './sign.ts';

/** Past this many, the oldest signs of the input are let go, so that memory does not follow the size of the logs. */
export const MOST_SIGNS = 80_000;

/** Collects the signs of all logs, by group. */
export class SignStore {
  /** Signs that were let go. */
  omitted = 0;
  readonly #signs: Sign[] = [];
  readonly #lastGroupIn = new Map<string, string>();
  #copies = new Map<string, string>();

  add(sign: Sign): void {
    sign.group = this.#own(sign.group) ?? this.#lastGroupIn.get(sign.file);
    sign.member = this.#own(sign.member);
    sign.detail = this.#own(sign.detail);
    if (sign.group !== undefined) this.#lastGroupIn.set(sign.file, sign.group);
    if (this.#signs.length < MOST_SIGNS) this.#signs.push(sign);
    else this.#signs[this.omitted++ % MOST_SIGNS] = sign;
  }

  /** In order of time. A line that names no group belongs to its file's first, or to the only one there is. */
  byGroup(): Map<string | undefined, Sign[]> {
    const oldest = this.omitted % MOST_SIGNS;
    const signs = [...this.#signs.slice(oldest), ...this.#signs.slice(0, oldest)];
    const named = signs.filter(({ group }) => group !== undefined);
    const firstGroupIn = new Map(named.toReversed().map(({ file, group }) => [file, group]));
    const only = named.every(({ group }) => group === named[0].group) ? named[0]?.group : undefined;
    const groups = new Map<string | undefined, Sign[]>();
    for (const sign of signs.sort((left, right) => (left.atMs ?? 0) - (right.atMs ?? 0))) {
      const group = sign.group ?? firstGroupIn.get(sign.file) ?? only;
      if (!groups.has(group)) groups.set(group, []);
      groups.get(group)?.push(sign);
    }
    return groups;
  }

  /** A slice of a string keeps the whole piece of log that it was cut from alive. A copy does not. */
  #own(text: string | undefined): string | undefined {
    if (text === undefined) return undefined;
    let copy = this.#copies.get(text);
    if (copy === undefined) {
      if (this.#copies.size >= 10_000) this.#copies = new Map();
      copy = JSON.parse(JSON.stringify(text)) as string;
      this.#copies.set(copy, copy);
    }
    return copy;
  }
}
