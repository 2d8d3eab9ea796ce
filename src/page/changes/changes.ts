import { flags } from '../../scenario/command-options.ts';
import { withFieldName } from '../field-names.ts';
import { type SameCommand, sameCommand } from '../same-command.tsx';
import { attempt } from '../use-settled.ts';

/** What one control asks for. The input itself never changes: the library applies the whole list anew each time. */
export interface Change {
  /** Names the control, so that its next change replaces this one. */
  key: string;
}

/** An input that controls can change. */
export interface Changeable<Item, Value> {
  command: string;
  source: string[] | undefined;
  strategies: string[] | undefined;
  /** Throws the library's reason for refusing. `options` are the command's for the same value, where it has any. */
  apply(changes: readonly Item[]): { value: Value; options: string[] | undefined };
  /** Is equal for values that differ only in how they are written. */
  essenceOf(value: Value): unknown;
  describe(change: Item, value: Value): string;
  download: { name: string; textOf(value: Value): string };
}

export interface Applied<Item, Value> {
  value: Value;
  /** The changes that are in force, and those that `value` is without, with the reason. */
  listed: { item: Item; text: string; fault: string | undefined }[];
  isChanged: boolean;
  command: SameCommand;
  download: { name: string; text(): string };
}

export function applyChanges<Item extends Change, Value>(
  input: Changeable<Item, Value>,
  changes: readonly Item[],
): Applied<Item, Value> {
  const refused = refusedAmong(changes, input.apply);
  const inForce = withoutIdle(
    changes.filter((each) => !refused.has(each)),
    (some) => attempt(() => JSON.stringify(input.essenceOf(input.apply(some).value))).value,
  );
  const { value, options } = input.apply(inForce);
  const { source, download } = input;
  const words = source && options && [...source, ...options];
  return {
    value,
    isChanged: inForce.length > 0,
    listed: changes
      .filter((item) => refused.has(item) || inForce.includes(item))
      .map((item) => ({ item, text: input.describe(item, value), fault: refused.get(item) })),
    command: sameCommand(
      [input.command, ...(words ?? [download.name]), ...flags({ strategy: input.strategies })],
      words ? undefined : download.name,
    ),
    download: { name: download.name, text: () => download.textOf(value) },
  };
}

/** Leaves out each change that makes no difference, either where it stands or in the end. */
function withoutIdle<Item>(changes: Item[], outcomeOf: (changes: Item[]) => string | undefined): Item[] {
  const kept: Item[] = [];
  let before = changes.length > 0 ? outcomeOf([]) : undefined;
  for (const [at, change] of changes.entries()) {
    const after = outcomeOf([...kept, change]);
    const isIdle = after === before && outcomeOf([...kept, ...changes.slice(at + 1)]) === outcomeOf(changes);
    if (!isIdle) kept.push(change);
    before = after;
  }
  return kept;
}

function refusedAmong<Item>(changes: readonly Item[], apply: (changes: readonly Item[]) => unknown): Map<Item, string> {
  if (changes.length === 0 || attempt(() => apply(changes)).error === undefined) return new Map();
  const refused = new Map(changes.map((change) => [change, '']));
  // A later change can make an earlier one valid, as a longer session does for a longer heartbeat interval.
  for (let before = Infinity; refused.size < before; ) {
    before = refused.size;
    for (const change of [...refused.keys()]) {
      const tried = attempt(() => apply(changes.filter((each) => each === change || !refused.has(each))));
      if (tried.error === undefined) refused.delete(change);
      else refused.set(change, withFieldName(tried.error));
    }
  }
  return refused;
}

/** The change takes the place of one with its key, from position `from` on, or else goes last. */
export function withChange<Item extends Change>(changes: readonly Item[], change: Item, from = 0): Item[] {
  const at = changes.findLastIndex(({ key }) => key === change.key);
  return at >= from ? changes.with(at, change) : [...changes, change];
}
