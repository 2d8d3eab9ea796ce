/** Values that a document may hold once its aliases are written out. A text counts as one for each 16 characters. */
export const MOST_VALUES = 50_000_000;

/** Visits each list and mapping once, however often it is aliased. One that holds itself has no end. */
export function expandedSize(value: unknown, sizes = new Map<object, number>()): number {
  if (typeof value === 'string') return 1 + (value.length >> 4);
  if (typeof value !== 'object' || value === null) return 1;
  let size = sizes.get(value);
  if (size !== undefined) return size;
  sizes.set(value, Infinity);
  size = 1;
  for (const item of Array.isArray(value) ? value : Object.values(value)) size += expandedSize(item, sizes);
  sizes.set(value, size);
  return size;
}
