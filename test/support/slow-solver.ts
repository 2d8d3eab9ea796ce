// Shares no code with src/: a textbook minimum-cost flow with a node for every partition.

const reads = (member, topic) => member.topics?.includes(topic) ?? true;

function partitionsOf(group) {
  return Object.entries(group.topics).flatMap(([topic, count]) =>
    Array.from({ length: count }, (_, number) => {
      const subscribers = group.members.filter((member) => reads(member, topic));
      const claimants = subscribers.filter((member) => member.owned?.[topic]?.includes(number));
      const newest = Math.max(...claimants.map((member) => member.generation ?? -1));
      const winners = claimants.filter((member) => (member.generation ?? -1) === newest);
      const replicas = group.racks?.[topic]?.[number] ?? [];
      return { topic, number, subscribers, owner: winners.length === 1 ? winners[0] : undefined, replicas };
    }),
  );
}

/** Throws unless each subscribed partition has exactly one owner that subscribes. */
export function score(group, assignment) {
  const result = { squares: 0, remote: 0, moved: 0, spread: 0 };
  let total = 0;
  for (const { topic, number, subscribers, owner, replicas } of partitionsOf(group)) {
    const holders = group.members.filter(({ id }) => assignment[id][topic]?.includes(number));
    if (holders.length !== Math.min(1, subscribers.length) || !holders.every((each) => subscribers.includes(each))) {
      throw new Error(`${topic}-${number} has the owners [${holders.map(({ id }) => id)}]`);
    }
    if (holders.length === 0) continue;
    total++;
    if (!replicas.includes(holders[0].rack)) result.remote++;
    if (owner && owner !== holders[0]) result.moved++;
  }
  for (const { id } of group.members) {
    const counts = Object.values(assignment[id]).map((list) => list.length);
    const load = counts.reduce((sum, count) => sum + count, 0);
    total -= load;
    result.squares += load ** 2;
    result.spread += counts.reduce((sum, count) => sum + count ** 2, 0);
  }
  if (total !== 0) throw new Error('a partition that does not exist was assigned');
  return result;
}

/** The best score in the order balance, locality, moves, spread. */
export function bestScore(group) {
  const partitions = partitionsOf(group).filter(({ subscribers }) => subscribers.length > 0);
  const move = partitions.length ** 2 + 1;
  const remote = move * (partitions.length + 1);
  const balance = remote * (partitions.length + 1);
  const edges = [];
  const connect = (from, to, cost, label) => {
    const edge = { from, to, cost, open: true, label };
    edge.back = { from: to, to: from, cost: -cost, open: false, back: edge };
    edges.push(edge, edge.back);
  };
  for (const partition of partitions) {
    connect('source', partition, 0);
    for (const member of partition.subscribers) {
      const moves = partition.owner && partition.owner !== member;
      const cost = (partition.replicas.includes(member.rack) ? 0 : remote) + (moves ? move : 0);
      connect(partition, `${member.id} ${partition.topic}`, cost, [member.id, partition]);
      // The nth unit of a count adds 2n - 1 to its square.
      connect(`${member.id} ${partition.topic}`, member, 2 * partition.number + 1);
    }
  }
  for (const member of group.members)
    partitions.forEach((_, held) => void connect(member, 'sink', balance * (2 * held + 1)));

  for (const _ of partitions) {
    const distance = new Map([['source', 0]]);
    const via = new Map();
    for (let changed = true; changed; ) {
      changed = false;
      for (const edge of edges) {
        if (!edge.open || !(distance.get(edge.from) + edge.cost < (distance.get(edge.to) ?? Infinity))) continue;
        distance.set(edge.to, distance.get(edge.from) + edge.cost);
        via.set(edge.to, edge);
        changed = true;
      }
    }
    for (let edge = via.get('sink'); edge; edge = via.get(edge.from)) [edge.open, edge.back.open] = [false, true];
  }

  const assignment = Object.fromEntries(group.members.map(({ id }) => [id, {}]));
  for (const [id, { topic, number }] of edges.filter(({ label, open }) => label && !open).map(({ label }) => label)) {
    assignment[id][topic] = [...(assignment[id][topic] ?? []), number];
  }
  return score(group, assignment);
}
