import { NO_GENERATION } from '../group/group.ts';
import { Reader } from './reader.ts';
import { type PartitionsPerTopic, Writer } from './writer.ts';

export const NEWEST_VERSION = 3;

export interface SubscriptionMessage {
  version: number;
  topics: readonly string[];
  userData: Uint8Array | null;
  /** From version 1. */
  owned: PartitionsPerTopic;
  /** From version 2. */
  generation: number;
  /** From version 3. */
  rack: string | null;
}

export interface AssignmentMessage {
  version: number;
  partitions: PartitionsPerTopic;
  userData: Uint8Array | null;
}

/** What a member was last given. */
export interface StickyUserData {
  owned: PartitionsPerTopic;
  generation: number;
}

export function encodeSubscription(
  message: Pick<SubscriptionMessage, 'topics'> & Partial<SubscriptionMessage>,
): Uint8Array {
  const version = Math.min(message.version ?? NEWEST_VERSION, NEWEST_VERSION);
  const writer = new Writer()
    .int16(version)
    .strings(message.topics)
    .bytes(message.userData ?? null);
  if (version >= 1) writer.partitionsPerTopic(message.owned ?? new Map());
  if (version >= 2) writer.int32(message.generation ?? NO_GENERATION);
  if (version >= 3) writer.string(message.rack ?? null);
  return writer.finish();
}

/** Some Node clients state a later version over a version 0 body, so whole fields may be missing at the end. */
export function hasField(reader: Reader, version: number, since: number): boolean {
  return version >= since && reader.left > 0;
}

/** A version above the newest known is read as the newest known. */
export function decodeSubscription(bytes: Uint8Array): SubscriptionMessage {
  const reader = new Reader(bytes);
  const version = reader.version();
  return {
    version,
    topics: reader.strings(),
    userData: reader.nullableBytes(),
    owned: hasField(reader, version, 1) ? reader.partitionsPerTopic() : new Map(),
    generation: hasField(reader, version, 2) ? reader.int32() : NO_GENERATION,
    rack: hasField(reader, version, 3) ? reader.nullableString() : null,
  };
}

export function encodeAssignment(
  message: Pick<AssignmentMessage, 'partitions'> & Partial<AssignmentMessage>,
): Uint8Array {
  const version = Math.min(message.version ?? 0, NEWEST_VERSION);
  return new Writer()
    .int16(version)
    .partitionsPerTopic(message.partitions)
    .bytes(message.userData ?? null)
    .finish();
}

/** The broker sends no bytes at all to a member that the leader left out. */
export function decodeAssignment(bytes: Uint8Array): AssignmentMessage {
  if (bytes.length === 0) return { version: 0, partitions: new Map(), userData: null };
  const reader = new Reader(bytes);
  return { version: reader.version(), partitions: reader.partitionsPerTopic(), userData: reader.nullableBytes() };
}

/** The user data of Java's `sticky` and of librdkafka's `cooperative-sticky`. */
export function encodeStickyUserData({ owned, generation }: StickyUserData): Uint8Array {
  return new Writer().partitionsPerTopic(owned).int32(generation).finish();
}

export function decodeStickyUserData(bytes: Uint8Array): StickyUserData {
  const reader = new Reader(bytes);
  return { owned: reader.partitionsPerTopic(), generation: stickyGeneration(reader) };
}

/** The form from before KIP-341 ends without a generation. */
export function stickyGeneration(reader: Reader): number {
  return reader.left > 0 ? reader.int32() : NO_GENERATION;
}

/** The user data of Java's `cooperative-sticky` is the generation alone. */
export function encodeCooperativeUserData(generation: number): Uint8Array {
  return new Writer().int32(generation).finish();
}

export function decodeCooperativeUserData(bytes: Uint8Array): number {
  return new Reader(bytes).int32();
}
