export const sumOf = <Item>(items: readonly Item[], of: (item: Item) => number | undefined): number =>
  items.reduce((sum, item) => sum + (of(item) ?? 0), 0);

/** Undefined if no item has a number. */
export function mostOf<Item>(items: readonly Item[], of: (item: Item) => number | undefined): number | undefined {
  let most: number | undefined;
  for (const item of items) {
    const value = of(item);
    if (value !== undefined && (most === undefined || value > most)) most = value;
  }
  return most;
}

export function leastOf<Item>(items: readonly Item[], of: (item: Item) => number | undefined): number | undefined {
  const most = mostOf(items, (item) => {
    const value = of(item);
    return value === undefined ? undefined : -value;
  });
  return most === undefined ? undefined : -most;
}

/** The item with the highest number. */
export const topOf = <Item>(items: readonly Item[], of: (item: Item) => number | undefined): Item =>
  items.reduce((top, item) => ((of(item) ?? -Infinity) > (of(top) ?? -Infinity) ? item : top));
