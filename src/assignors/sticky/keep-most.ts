import { Heap } from '../../algorithms/heap.ts';
import { stagger } from '../../algorithms/seeded-random.ts';
import type { Lots } from './lots.ts';
import { maximizeFlow } from './max-flow.ts';
import { anyLeft, incomingEdges, send, UNBOUNDED } from './network.ts';

/** The dual prices of a minimum-cost flow: sources first, then members. */
type Prices = Float64Array;

/**
 * Decides how many of each lot a member gets, as a minimum-cost flow by the primal-dual method. On an edge, what the
 * member owns costs 0 and the rest 1, and a remote partition costs more than all moves together. Afterwards the flows
 * within the network's bounds are exactly the optimal ones.
 */
export function keepMost(lots: Lots): void {
  const { network } = lots;
  const prices: Prices = new Float64Array(network.unplaced.length + network.room.length);
  setBounds(lots, prices);
  keepWhatFits(lots);
  while (anyLeft(network.unplaced)) {
    raisePrices(lots, prices);
    setBounds(lots, prices);
    maximizeFlow(network);
  }
}

const remoteCost = (lots: Lots): number => lots.lotOf.length + 1;

/** An edge carries every unit that costs less than the price difference across it, and none that costs more. */
function setBounds(lots: Lots, prices: Prices): void {
  const { owned, remote } = lots;
  const { edgeStart, edgeMember, low, high, unplaced } = lots.network;
  const penalty = remoteCost(lots);
  const sources = unplaced.length;
  for (let source = 0; source < sources; source++) {
    const most = source < lots.count ? UNBOUNDED : 1;
    const price = prices[source];
    for (let edge = edgeStart[source]; edge < edgeStart[source + 1]; edge++) {
      const gain = prices[sources + edgeMember[edge]] - price - remote[edge] * penalty;
      low[edge] = gain > 0 ? owned[edge] : 0;
      high[edge] = gain > 0 ? most : gain === 0 ? owned[edge] : 0;
    }
  }
}

/** Starts from the previous assignment. A member with too much gives up the same share of each lot. */
function keepWhatFits(lots: Lots): void {
  const { network } = lots;
  const { edgeStart, edgeSource, edgeMember, flow, high, unplaced, room } = network;
  const firstGap = edgeStart[lots.count];
  const keepable = new Int32Array(room.length);
  for (let edge = 0; edge < firstGap; edge++) keepable[edgeMember[edge]] += high[edge];

  // Gaps go first to members that lose nothing by them, and from the end, so that a fresh group is dealt in order.
  for (const evenAtALoss of [false, true]) {
    for (let edge = flow.length - 1; edge >= firstGap; edge--) {
      const member = edgeMember[edge];
      if (flow[edge] > 0 || unplaced[edgeSource[edge]] === 0) continue;
      if (evenAtALoss || keepable[member] < room[member]) send(network, edge, 1);
    }
  }
  for (let edge = 0; edge < firstGap; edge++) {
    if (high[edge] === 0) continue;
    const member = edgeMember[edge];
    const fitting = (high[edge] * room[member]) / keepable[member];
    keepable[member] -= high[edge];
    send(network, edge, Math.min(high[edge], room[member], Math.floor(fitting + stagger(edge))));
  }
}

/** Dijkstra's search from the unplaced partitions. Adding its distances to the prices opens every cheapest path. */
function raisePrices(lots: Lots, prices: Prices): void {
  const { owned, remote, network } = lots;
  const { edgeStart, edgeSource, edgeMember, flow, unplaced, room } = network;
  const penalty = remoteCost(lots);
  const sources = unplaced.length;
  const distances = new Float64Array(prices.length).fill(Infinity);
  const settled = new Uint8Array(prices.length);
  // Most steps cost nothing. Those nodes go on a stack, which is far cheaper than the heap.
  const nearest: number[] = [];
  const further = new Heap<number>();
  let wanting = 0;
  let distance = 0;

  const relax = (node: number, step: number): void => {
    if (distance + step >= distances[node]) return;
    distances[node] = distance + step;
    if (step === 0) nearest.push(node);
    else further.push(distance + step, node);
  };

  for (let member = 0; member < room.length; member++) if (room[member] > 0) wanting++;
  for (let source = 0; source < sources; source++) if (unplaced[source] > 0) relax(source, 0);
  while (wanting > 0 && (nearest.length > 0 || further.size > 0)) {
    const node = nearest.pop() ?? further.pop();
    if (settled[node]) continue;
    settled[node] = 1;
    distance = distances[node];
    if (node < sources) {
      for (let edge = edgeStart[node]; edge < edgeStart[node + 1]; edge++) {
        const move = flow[edge] < owned[edge] ? 0 : 1;
        if (move && node >= lots.count) continue;
        const to = sources + edgeMember[edge];
        relax(to, move + remote[edge] * penalty + prices[node] - prices[to]);
      }
      continue;
    }
    const member = node - sources;
    if (room[member] > 0) wanting--;
    const { start, items } = incomingEdges(network);
    for (let at = start[member]; at < start[member + 1]; at++) {
      const edge = items[at];
      if (flow[edge] === 0) continue;
      const to = edgeSource[edge];
      relax(to, prices[node] - prices[to] - remote[edge] * penalty - (flow[edge] > owned[edge] ? 1 : 0));
    }
  }
  for (let node = 0; node < prices.length; node++) prices[node] += Math.min(distances[node], distance);
}
