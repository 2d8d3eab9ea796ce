/** Lists stored end to end: list b is `items[start[b]]` up to `items[start[b + 1]]`. */
export interface Buckets {
  start: Int32Array;
  items: Int32Array;
}

/** Turns sizes, stored one place to the right, into starts. */
export function accumulate(start: Int32Array): Int32Array {
  for (let at = 1; at < start.length; at++) start[at] += start[at - 1];
  return start;
}

/** Groups the positions of `keys` by their value, in rising order. Negative keys are left out. */
export function bucketBy(keys: Int32Array, bucketCount: number): Buckets {
  const start = new Int32Array(bucketCount + 1);
  for (let at = 0; at < keys.length; at++) if (keys[at] >= 0) start[keys[at] + 1]++;
  const next = accumulate(start).slice();
  const items = new Int32Array(start[bucketCount]);
  for (let at = 0; at < keys.length; at++) if (keys[at] >= 0) items[next[keys[at]]++] = at;
  return { start, items };
}

export function bucket(buckets: Buckets, index: number): Int32Array {
  return buckets.items.subarray(buckets.start[index], buckets.start[index + 1]);
}

/** The last index whose value is at most `value` in a rising list or a part of one. If none is, the one before. */
export function lastAtMost(rising: ArrayLike<number>, value: number, from = 0, to = rising.length): number {
  let low = from;
  let high = to;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (rising[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
