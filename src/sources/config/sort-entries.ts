import type { Key } from '../../profiles/keys.ts';
import { isBrokerKey, keyInAnyClient } from '../../profiles/settings.ts';
import type { Dialect, Misplaced } from './dialects/dialect.ts';
import { DIALECTS } from './dialects/dialects.ts';
import type { PlacedEntry } from './interpret.ts';
import { lookalikeIn } from './key-names.ts';
import { remembered } from './remembered.ts';
import type { Entry, Unit } from './unit.ts';

export const BASE = '';

/** What one dialect's entries say of one scope, in one profile. */
export interface Layer {
  /** For each of the client's names, the entry that wins. So a profile costs the same on top of any file. */
  winners: Map<string | undefined, PlacedEntry>;
  astray: (Entry & Misplaced)[];
  /** Something in it shows that there is a consumer. */
  declared: boolean;
  file: string;
  line: number;
}

/** By profile, then by scope. */
export type Layers = Map<string, Map<string, Layer>>;

export interface Sorted {
  unit: Unit;
  byDialect: Map<Dialect, Layers>;
  unplaced: (Entry & { key: Key })[];
  /** The settings that each dialect gives to any consumer. */
  keysOf: Map<Dialect, Set<Key>>;
}

export function sortEntries(unit: Unit): Sorted {
  const readers =
    unit.role === 'unknown'
      ? []
      : DIALECTS.flatMap((dialect) => [dialect.reader(unit) ?? []].flat().map((read) => ({ dialect, read })));
  const sorted: Sorted = { unit, byDialect: new Map(), unplaced: [], keysOf: new Map() };
  for (const entry of unit.entries.filter(({ name }) => name.length <= 300)) {
    let dialect: Dialect | undefined;
    let reading: ReturnType<(typeof readers)[number]['read']>;
    for (let at = 0; at < readers.length && !reading; at++)
      [dialect, reading] = [readers[at].dialect, readers[at].read(entry)];
    if (reading === 'own') continue;
    const key = reading && ('code' in reading || reading.key) ? undefined : lookalikeIn(entry);
    if (key && (!reading || !dialect?.presets || entry.name.includes('consumer')))
      sorted.unplaced.push({ ...entry, key });
    if (!reading || !dialect) continue;
    const scopes = remembered(
      remembered(sorted.byDialect, dialect, (): Layers => new Map()),
      entry.profile ?? BASE,
      () => new Map(),
    );
    const layer = remembered(
      scopes,
      reading.scope,
      (): Layer => ({
        winners: new Map(),
        astray: [],
        declared: false,
        file: entry.file ?? unit.file,
        line: entry.line,
      }),
    );
    if ('code' in reading) {
      layer.astray.push({ ...entry, ...reading });
      layer.declared ||= keyInAnyClient(reading.meant) !== undefined || dialect.title !== '';
      continue;
    }
    const setting = keyInAnyClient(reading.key ?? '');
    const judged = setting !== undefined && !isBrokerKey(setting);
    layer.declared ||= ((judged || reading.key === 'group.id') && !reading.isInconclusive) || Boolean(reading.declares);
    if (judged) remembered(sorted.keysOf, dialect, () => new Set<Key>()).add(setting);
    const slot = `${reading.key} ${reading.section}`;
    const rival = layer.winners.get(slot);
    if (reading.key && (!rival || (entry.value !== '' && reading.rank >= rival.rank)))
      layer.winners.set(slot, { ...entry, ...reading, file: entry.file ?? unit.file });
  }
  return sorted;
}
