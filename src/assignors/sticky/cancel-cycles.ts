/** Pairs of a part and a member. Shares may change within their bounds while every node's total stays the same. */
export interface ShareGraph {
  size: number;
  partCount: number;
  memberCount: number;
  part: Int32Array;
  member: Int32Array;
  share: Int32Array;
  least: Int32Array;
  most: Int32Array;
  /** Per pair: which of `tallies` its share counts towards, or -1 for none. */
  tally: Int32Array;
  tallies: Int32Array;
}

/** Pairs visited before the search settles for what it has. A count, not a time, so that results repeat. */
const BUDGET = 150_000;

/**
 * Lowers the sum of squared tallies: Bellman-Ford sweeps find cycles of trades that pay, until a sweep changes nothing,
 * which proves the result optimal. Returns the parts whose shares changed.
 */
export function cancelCycles(graph: ShareGraph): Set<number> {
  const { partCount, part, member, share, least, most, tally, tallies } = graph;
  const free = new Int32Array(graph.size);
  let freeCount = 0;
  for (let pair = 0; pair < graph.size; pair++) if (least[pair] < most[pair]) free[freeCount++] = pair;
  const distance = new Float64Array(partCount + graph.memberCount);
  const via = new Int32Array(distance.length).fill(-1);
  const visitedBy = new Int32Array(distance.length);
  const changed = new Set<number>();

  for (let spent = 0, improving = true; improving && spent < BUDGET; spent += freeCount + distance.length) {
    improving = false;
    for (let at = 0; at < freeCount; at++) {
      const pair = free[at];
      const from = part[pair];
      const to = partCount + member[pair];
      const counted = tally[pair] >= 0;
      const held = counted ? tallies[tally[pair]] : 0;
      const gap = distance[to] - distance[from];
      if (gap > (counted ? held + 1 : 0) && share[pair] < most[pair]) {
        distance[to] = distance[from] + (counted ? held + 1 : 0);
        via[to] = pair;
        improving = true;
      } else if (gap < held && share[pair] > least[pair]) {
        distance[from] = distance[to] - held;
        via[from] = pair;
        improving = true;
      }
    }
    visitedBy.fill(-1);
    for (let first = 0; improving && first < via.length; first++) {
      let node = first;
      while (via[node] >= 0 && visitedBy[node] < 0) {
        visitedBy[node] = first;
        node = before(graph, via, node);
      }
      if (via[node] >= 0 && visitedBy[node] === first) trade(graph, via, node, changed);
    }
  }
  return changed;
}

function before(graph: ShareGraph, via: Int32Array, node: number): number {
  return node < graph.partCount ? graph.partCount + graph.member[via[node]] : graph.part[via[node]];
}

/** Moves as many partitions around the cycle as pay. A member node's pair rises, and a part node's pair falls. */
function trade(graph: ShareGraph, via: Int32Array, start: number, changed: Set<number>): void {
  const { partCount, share, least, most, tally, tallies } = graph;
  const cycle = [start];
  for (let node = before(graph, via, start); node !== start; node = before(graph, via, node)) cycle.push(node);
  let cost = 0;
  let counted = 0;
  let amount = Infinity;
  for (const node of cycle) {
    const pair = via[node];
    const rises = node >= partCount;
    amount = Math.min(amount, rises ? most[pair] - share[pair] : share[pair] - least[pair]);
    if (tally[pair] < 0) continue;
    counted++;
    cost += rises ? tallies[tally[pair]] + 1 : -tallies[tally[pair]];
  }
  // Each further partition around the cycle costs `counted` more than the one before.
  amount = cost < 0 ? Math.min(amount, Math.ceil(-cost / counted)) : 0;
  for (const node of cycle) {
    const pair = via[node];
    const change = node >= partCount ? amount : -amount;
    share[pair] += change;
    if (tally[pair] >= 0) tallies[tally[pair]] += change;
    if (amount > 0) changed.add(graph.part[pair]);
    via[node] = -1;
  }
}
