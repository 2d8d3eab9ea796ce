import { crc32 } from 'node:zlib';
import type { CommitMetadata, TopicPartition } from '../../diagnose/timeline/events.ts';
import { decodeMetadata } from '../../processing/metadata.ts';

/** What is kept of a commit's metadata. Another program's text can hold anything, so only its checksum is. */
export function metadataOf(place: TopicPartition, offset: number, text?: string | null): CommitMetadata | undefined {
  return text ? { checksum: crc32(text), progress: decodeMetadata(place, offset, text) } : undefined;
}
