/** The groups that --group and --exclude pick. A `*` stands for any text. */
export class GroupSelection {
  /** Those that are asked for by their whole id. */
  readonly named: string[];
  /** With none, all groups are wanted. */
  readonly patterns: string[];
  readonly #excluded: string[];
  #isIgnored: ((groupId: string) => boolean) | undefined;

  constructor(patterns: string[] = [], excluded: string[] = []) {
    this.patterns = patterns;
    this.#excluded = excluded;
    this.named = [...new Set(patterns)].filter((pattern) => !pattern.includes('*') && this.has(pattern));
  }

  /** Exactly this group, whatever its id holds. */
  static of(groupId: string): GroupSelection {
    return Object.assign(new GroupSelection([groupId]), { named: [groupId] });
  }

  /** The same groups as far as a cluster lists them, without those that are ignored and not asked for by their id. */
  amongListed(isIgnored: (groupId: string) => boolean): GroupSelection {
    const selection = Object.assign(new GroupSelection(this.patterns, this.#excluded), { named: [] });
    selection.#isIgnored = (groupId) => !this.named.includes(groupId) && isIgnored(groupId);
    return selection;
  }

  get isEverything(): boolean {
    return this.patterns.length + this.#excluded.length === 0;
  }

  /** Whether the cluster must be asked which groups it has. */
  get needsListing(): boolean {
    return (
      this.#isIgnored !== undefined ||
      this.patterns.length === 0 ||
      this.patterns.some((pattern) => pattern.includes('*') && !this.named.includes(pattern))
    );
  }

  /** The first id or pattern that none of these groups fits. */
  unmatchedBy(groupIds: string[]): string | undefined {
    const wanted = this.patterns.filter((pattern) => pattern.includes('*') || this.named.includes(pattern));
    return wanted.find((pattern) => !groupIds.some((id) => matches(pattern, id)));
  }

  has(groupId: string): boolean {
    const fits = (pattern: string): boolean => matches(pattern, groupId);
    return (
      (this.patterns.length === 0 || this.patterns.some(fits)) &&
      !this.#excluded.some(fits) &&
      !this.#isIgnored?.(groupId)
    );
  }
}

export function matches(pattern: string, text: string): boolean {
  const [head, ...rest] = pattern.split('*');
  const tail = rest.pop();
  if (tail === undefined) return text === head;
  let at = head.length;
  for (const part of rest) {
    const found = text.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return text.startsWith(head) && text.endsWith(tail) && at <= text.length - tail.length;
}
