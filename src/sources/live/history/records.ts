// The records of __consumer_offsets, as the JSON files under common/message in Kafka's group coordinator define them.

import type { DescribedMember, GroupDescription } from '../../../diagnose/timeline/description.ts';
import type { CommitRecord } from '../../../diagnose/timeline/events.ts';
import { describeClassic } from '../classic-members.ts';
import { metadataOf } from '../commit-metadata.ts';
import type { FieldReader } from './field-reader.ts';

export type MemberMetadata = Omit<DescribedMember, 'id' | 'owned' | 'epoch'> & { assignor: string };

export interface MemberAssignment {
  epoch: number;
  /** The member has only just joined. */
  isFirst: boolean;
  /** It has all of its target, and nothing else. */
  isStable: boolean;
  /** By topic id. */
  owned: [string, number[]][];
}

/** Without `value`, the record deletes what its key names. */
export type MembershipRecord =
  | { type: 'classic-group'; value: { generation: number; description: GroupDescription } | undefined }
  /** Of a Streams group, only that its members or their tasks have changed. */
  | { type: 'streams-change' }
  | { type: 'epoch'; value: number | undefined }
  | { type: 'member'; memberId: string; value: MemberMetadata | undefined }
  | { type: 'assignment'; memberId: string; value: MemberAssignment | undefined };

export type GroupRecord = MembershipRecord | CommitRecord;

/** The newest version of a value that is known, for each type of key. Later ones may have another layout. */
const NEWEST = new Map([
  [0, 4],
  [1, 4],
  [2, 4],
  [3, 0],
  [5, 0],
  [8, 0],
]);

/** A Streams group's epoch, and a member's tasks. */
const STREAMS_TYPES = [17, 22];

export const isKnownType = (keyType: number): boolean => NEWEST.has(keyType) || STREAMS_TYPES.includes(keyType);
export const isCommitType = (keyType: number): boolean => keyType === 0 || keyType === 1;

/** `key` is past the group's id. Undefined for a version that is not known, and for what tells nothing. */
export function decodeRecord(
  keyType: number,
  key: FieldReader,
  value: FieldReader | undefined,
): GroupRecord | undefined {
  if (STREAMS_TYPES.includes(keyType)) return { type: 'streams-change' };
  const version = value?.int16() ?? 0;
  if (version < 0 || version > Number(NEWEST.get(keyType))) return undefined;
  if (isCommitType(keyType)) return value && commit(key, value, version);
  if (value) value.isFlexible = keyType !== 2 || version >= 4;
  if (keyType === 2) return { type: 'classic-group', value: value && classicGroup(value, version) };
  if (keyType === 3) return { type: 'epoch', value: value?.int32() };
  const memberId = key.string();
  return keyType === 5
    ? { type: 'member', memberId, value: value && memberMetadata(value) }
    : { type: 'assignment', memberId, value: value && memberAssignment(value) };
}

function commit(key: FieldReader, value: FieldReader, version: number): CommitRecord | undefined {
  const offset = value.int64();
  // KafkaJS commits -1 or -2 to reset an offset.
  if (offset < 0) return undefined;
  const record: CommitRecord = { type: 'commit', topic: key.string(), partition: key.int32(), offset };
  // The leader epoch.
  value.skip(version >= 3 ? 4 : 0);
  value.isFlexible = version >= 4;
  const metadata = metadataOf(record, offset, value.string());
  return metadata ? { ...record, metadata } : record;
}

const timeout = (ms: number): number | undefined => (ms > 0 ? ms : undefined);

function classicGroup(value: FieldReader, version: number): { generation: number; description: GroupDescription } {
  const [_protocolType, generation, strategy, _leader] = [
    value.string(),
    value.int32(),
    value.string(),
    value.string(),
  ];
  // The time of the group's last change of state.
  value.skip(version >= 2 ? 8 : 0);
  const members = value.list(() => {
    const member = {
      id: value.string(),
      instanceId: (version >= 3 && value.string()) || undefined,
      clientId: value.string(),
      host: value.string(),
      rebalanceTimeoutMs: version >= 1 ? timeout(value.int32()) : undefined,
      sessionTimeoutMs: timeout(value.int32()),
      subscription: value.blob(),
      assignment: value.blob(),
    };
    value.tags();
    return member;
  });
  return {
    generation,
    description: describeClassic(members.length > 0 ? 'Stable' : 'Empty', strategy, members, generation),
  };
}

function memberMetadata(value: FieldReader): MemberMetadata {
  const [instanceId, rack, clientId, host] = [value.string(), value.string(), value.string(), value.string()];
  const [topics, _pattern] = [value.list(() => value.string()), value.string()];
  const [rebalanceTimeoutMs, assignor] = [timeout(value.int32()), value.string()];
  let sessionTimeoutMs: number | undefined;
  // Only a member that speaks the classic protocol has a session of its own. Its struct follows a flag for null.
  value.tags((tag, field) => {
    if (tag === 0 && field.int8() > 0) sessionTimeoutMs = timeout(field.int32());
  });
  return {
    instanceId: instanceId || undefined,
    rack: rack || undefined,
    clientId,
    host,
    topics,
    rebalanceTimeoutMs,
    sessionTimeoutMs,
    assignor,
  };
}

function memberAssignment(value: FieldReader): MemberAssignment {
  const [epoch, previousEpoch, state] = [value.int32(), value.int32(), value.int8()];
  const partitions = (): [string, number[]][] =>
    value.list(() => {
      const entry: [string, number[]] = [
        value.bytes.toString('hex', value.skip(16), value.at),
        value.list(() => value.int32()),
      ];
      value.tags();
      return entry;
    });
  // A member holds what it has been told to revoke until it has done so.
  return { epoch, isFirst: previousEpoch === 0, isStable: state === 0, owned: [...partitions(), ...partitions()] };
}
