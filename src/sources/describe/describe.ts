import { mostOf, sumOf } from '../../algorithms/aggregates.ts';
import { groupBy } from '../../algorithms/group-by.ts';
import { stableName } from '../../diagnose/logs/log-event.ts';
import type { Member } from '../../group/group.ts';
import { MAX_MEMBERS, MAX_PARTITIONS } from '../../group/limits.ts';
import { type Snapshot, totalsOf } from '../../group/snapshot.ts';
import { recogniseClient } from '../../profiles/recognise.ts';
import { checkLimit, invalidAt } from '../../text/error.ts';
import { listSome, quote } from '../../text/words.ts';
import { lineAt } from '../line-numbers.ts';
import { isBlank, type PlacedRow, readTables } from './rows.ts';

export const DESCRIBE_COMMAND = 'kafka-consumer-groups --bootstrap-server HOST --describe --group ID';

function rowsIn(text: string, file: string): PlacedRow[] | undefined {
  const { headers, rows, headerLine } = readTables(text, file);
  if (headers.length === 0) {
    const complaint =
      /(?:Consumer group '[^'\n]*'|Group \S{1,250}) (?:does not exist|not found|has no active members)/.exec(text);
    if (complaint)
      throw invalidAt(
        file,
        lineAt(text, complaint.index),
        `Kafka printed no table, only: ${complaint[0]}. Check the group id.`,
      );
    const warning = /Consumer group '[^'\n]*' is rebalancing/.exec(text);
    if (warning)
      throw invalidAt(
        file,
        lineAt(text, warning.index),
        'the group was rebalancing, so Kafka printed no table. Describe it again, or run doctor on the live group if it stays so.',
      );
    return undefined;
  }
  if (!headers.some(({ columns }) => columns.includes('member')))
    throw invalidAt(file, headerLine, `this view shows no members. Save the output of: ${DESCRIBE_COMMAND}`);
  if (rows.length === 0)
    throw invalidAt(file, headerLine, 'the table has no rows, so the group has no members and no offsets.');
  return rows;
}

const groupsIn = (rows: PlacedRow[]): string[] => [
  ...new Set(rows.flatMap(({ group }) => (isBlank(group) ? [] : group))),
];

/** Reads what `kafka-consumer-groups --describe` or `rpk group describe` printed. Undefined for any other text. */
export function readDescribeOutput(text: string, file: string, groupId?: string): Snapshot | undefined {
  const rows = rowsIn(text, file);
  const names = groupsIn(rows ?? []);
  if (groupId === undefined && names.length > 1)
    throw invalidAt(
      file,
      rows?.find(({ group }) => group === names[1])?.line,
      `this has several groups: ${listSome(names, 20)}. Pick one with --group.`,
    );
  return rows && snapshotsOf(rows, text, file, groupId)[0];
}

/** Like `readDescribeOutput`, but without `groupId` it reads every group. */
export function readEachDescribed(text: string, file: string, groupId?: string): Snapshot[] | undefined {
  const rows = rowsIn(text, file);
  return rows && snapshotsOf(rows, text, file, groupId);
}

function snapshotsOf(rows: PlacedRow[], text: string, file: string, groupId: string | undefined): Snapshot[] {
  const names = groupsIn(rows);
  if (groupId !== undefined && names.length > 0 && !names.includes(groupId))
    throw invalidAt(
      file,
      rows[0].line,
      `there is no group ${quote(groupId)} here. Pick one of: ${listSome(names, 20)}.`,
    );
  if (names.length <= 1) {
    // Kafka warns of it, and rpk gives the state above its table.
    const rebalancing = /' is rebalancing|^STATE\s+(?:Preparing|Completing)Rebalance/m.test(text);
    return [{ ...toSnapshot(rows, file), name: groupId ?? names[0], rebalancing }];
  }
  const rowsOf = groupBy(rows, ({ group }) => group);
  const warnings = (text.match(/^.*' is rebalancing.*$/gm) ?? []).join();
  return (groupId === undefined ? names : [groupId]).map((name) => ({
    ...toSnapshot(rowsOf.get(name) ?? [], file),
    name,
    rebalancing: warnings.includes(`'${name}' is rebalancing`),
  }));
}

/** `orders(0,1),stock(0)` until Kafka 3, `orders:0,1;stock:0` since Kafka 4. */
function partitionsIn(row: PlacedRow): [topic: string, partition: number][] {
  if (row.topic !== undefined) return isBlank(row.partition) ? [] : [[row.topic, Number(row.partition)]];
  const lists = [...(row.assignment ?? '').matchAll(/(?<![^\s,;)])([^\s(),:;]+)[(:](\d+(?:, ?\d+)*)/g)];
  return lists.flatMap(([, topic, numbers]) =>
    numbers.split(',').map((each): [string, number] => [topic, Number(each)]),
  );
}

/** The broker makes a member id from the instance id if there is one, else from the client id. */
function instanceIdOf(row: PlacedRow): string | undefined {
  if (row.instance !== undefined) return isBlank(row.instance) ? undefined : row.instance;
  const prefix = row.member && stableName(row.member);
  return isBlank(row.client) || prefix === row.member || prefix === row.client ? undefined : prefix;
}

function toSnapshot(rows: PlacedRow[], file: string): Snapshot {
  const sizes = new Map<string, number>();
  const lag = new Map<string, Map<number, number>>();
  const ends = new Map<string, Map<number, number>>();
  const members = new Map<string, { instanceId: string | undefined; owned: Map<string, Set<number>> }>();
  const inUse = new Set<string>();
  const hasOffsets = rows.some((row) => row.topic !== undefined);

  for (const row of rows) {
    const partitions = partitionsIn(row);
    if (!hasOffsets && partitions.length !== Number(row.count)) {
      const fault = partitions.length === 0 ? 'does not name topics' : 'names fewer or more partitions than it counts';
      throw invalidAt(file, row.line, `this --members output ${fault}. Run: ${DESCRIBE_COMMAND} --members --verbose`);
    }
    if (!isBlank(row.member) && !members.has(row.member)) {
      members.set(row.member, { instanceId: instanceIdOf(row), owned: new Map() });
    }
    const owned = members.get(row.member ?? '')?.owned;
    for (const [topic, partition] of partitions) {
      sizes.set(topic, Math.max(sizes.get(topic) ?? 0, partition + 1));
      owned?.set(topic, (owned.get(topic) ?? new Set()).add(partition));
      if (owned) inUse.add(topic);
      const end = Number(row.end?.replaceAll(',', '') || Number.NaN);
      if (end >= 0) ends.set(topic, (ends.get(topic) ?? new Map()).set(partition, end));
      const behind = Number(row.lag?.replaceAll(',', '') || Number.NaN);
      if (!Number.isNaN(behind)) lag.set(topic, (lag.get(topic) ?? new Map()).set(partition, Math.max(0, behind)));
    }
  }

  const abandoned = inUse.size > 0 ? [...sizes.keys()].filter((topic) => !inUse.has(topic)).sort() : [];
  const abandonedLag = totalsOf(lag, abandoned);
  for (const topic of abandoned) {
    sizes.delete(topic);
    lag.delete(topic);
  }
  checkLimit(members.size, MAX_MEMBERS, `members in ${file}`);
  checkLimit(sumOf([...sizes.values()], Number), MAX_PARTITIONS, `partitions in ${file}`);

  const instanceIds = [...members.values()].flatMap(({ instanceId }) => instanceId ?? []);
  const trustInstanceIds = new Set(instanceIds).size === instanceIds.length;
  const listed = [...members.keys()].sort().map((id): Member => {
    const { instanceId, owned } = members.get(id) as { instanceId?: string; owned: Map<string, Set<number>> };
    const lists = [...owned.keys()].sort().map((topic) => [topic, [...(owned.get(topic) ?? [])].sort((a, b) => a - b)]);
    return { id, owned: Object.fromEntries(lists), ...(instanceId && trustInstanceIds && { instanceId }) };
  });

  const notes = ['Describe output does not show subscriptions: every member is assumed to read every topic in use.'];
  if (abandoned.length > 0)
    notes.push(`These topics are left out, since they have old offsets but no owner: ${listSome(abandoned, 20)}.`);
  const largest = mostOf([...sizes.values()], Number) ?? 0;
  if (
    members.size > 0 &&
    members.size >= largest &&
    rows.every((row) => row.topic !== undefined && row.topic !== '-')
  ) {
    notes.push('This view leaves out members that own nothing. Describe with --members --verbose to count them.');
  }
  const topics = Object.fromEntries([...sizes.keys()].sort().map((topic) => [topic, sizes.get(topic) ?? 0]));
  return {
    group: { topics, members: listed },
    lag: lag.size > 0 ? lag : undefined,
    ends,
    lacksSubscriptions: true,
    abandoned: abandonedLag,
    client: recogniseClient(listed),
    notes,
  };
}
