// The worker (see bench/assignors/worker.ts) for the assignors that run in Node. It runs the built package.
import { readFileSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { peakBytes } from '../peak-memory.js';

async function ours({ topics, racks, produce, members }) {
  const { assign } = await import('kafka-rebalance');
  const { decodeSubscription, leadGroup } = await import('kafka-rebalance/protocol');
  const input = {
    strategy: produce ? 'load-aware' : 'cooperative-sticky',
    traffic: produce && { produce },
    members,
    topics: new Map(Object.entries(topics)),
    racks: racks && new Map(Object.entries(racks)),
  };
  const toMember = ({ id, metadata }) => {
    const { topics, owned, generation, rack } = decodeSubscription(metadata);
    return { id, topics, owned: Object.fromEntries(owned), generation, rack: rack ?? undefined };
  };
  return {
    // Through JSON, as a group comes from a file.
    prepare: () => JSON.parse(JSON.stringify({ topics, racks, members: members.map(toMember) })),
    assign: (group) => assign(group, 'cooperative-sticky'),
    lead: () => leadGroup(input),
  };
}

async function kafkajs({ topics, members }) {
  const { PartitionAssigners } = (await import('kafkajs')).default;
  const partitions = (count) => Array.from({ length: count }, (_, partitionId) => ({ partitionId }));
  const metadata = new Map(Object.entries(topics).map(([name, count]) => [name, partitions(count)]));
  const assigner = PartitionAssigners.roundRobin({
    cluster: { findTopicPartitionMetadata: (name) => metadata.get(name) },
  });
  const group = { members: members.map(({ id }) => ({ memberId: id })), topics: Object.keys(topics) };
  // Its assign call ends in bytes, and never reads the subscriptions.
  const lead = async () =>
    (await assigner.assign(group)).map((each) => ({ id: each.memberId, assignment: each.memberAssignment }));
  return { prepare: () => group, assign: lead, lead };
}

async function platformatic({ topics, members }) {
  const client = await import('@platformatic/kafka');
  const codec = await import(
    new URL('clients/consumer/consumer-protocol.js', import.meta.resolve('@platformatic/kafka'))
  );
  const metadata = {
    topics: new Map(Object.entries(topics).map(([name, partitionsCount]) => [name, { partitionsCount }])),
  };
  const prepare = () =>
    new Map(
      members.map(({ id, metadata }) => [id, { memberId: id, ...codec.decodeConsumerProtocolSubscription(metadata) }]),
    );
  const assign = (decoded) =>
    client.cooperativeStickyAssigner(members[0].id, decoded, new Set(Object.keys(topics)), metadata);
  const encode = ({ memberId, assignments }) => ({
    id: memberId,
    assignment: codec.encodeConsumerProtocolAssignment({ version: 3, assignedPartitions: [...assignments.values()] }),
  });
  return { prepare, assign, lead: () => assign(prepare()).map(encode) };
}

function readCase(path) {
  const { members, ...rest } = JSON.parse(readFileSync(`${path}.json`, 'utf8'));
  const bytes = readFileSync(`${path}.bin`);
  let end = 0;
  const slice = (length) => {
    end += length;
    return bytes.subarray(end - length, end);
  };
  return { ...rest, members: members.map(({ id, length }) => ({ id, metadata: slice(length) })) };
}

let path;
let subject;
let prepared;
let result;

async function time(call) {
  if (call === 'assign') prepared ??= subject.prepare();
  const start = performance.now();
  const outcome = await subject[call](prepared);
  const elapsed = performance.now() - start;
  if (call === 'lead') result = outcome;
  return elapsed;
}

for await (const line of createInterface({ input: process.stdin })) {
  const [, order, argument] = line.match(/^(\S+) ?(.*)$/);
  const answer = [];
  if (order === 'load') {
    [path, prepared, result] = [argument];
    subject = await { ours, kafkajs, platformatic }[process.argv[2]](readCase(path));
  } else if (order === 'cold') {
    const before = process.memoryUsage.rss();
    answer.push(await time('lead'), (peakBytes() - before) / 2 ** 20);
  } else if (order === 'result') {
    const encoded = result.map(({ id, assignment }) => [id, Buffer.from(assignment).toString('base64')]);
    writeFileSync(`${path}.out`, JSON.stringify(Object.fromEntries(encoded)));
  } else {
    for (let left = Number(argument); left > 0; left--) answer.push(await time(order));
  }
  console.log(answer.join(' '));
}
