import type { Group } from './group.ts';

/** A group as one source saw it. */
export interface Snapshot {
  group: Group;
  /** The group id, where the source tells it. */
  name?: string;
  /** Records behind, by topic and partition, where known. */
  lag?: Map<string, Map<number, number>>;
  /** Partitions whose end offset could not be read, so that their lag is in no figure. */
  unmeasured?: { topic: string; partition: number; leaderless: boolean; why: string }[];
  /** The strategy in use, where the source tells it. */
  strategy?: string;
  /** The name of the members' client, where the user or the source tells it. */
  client?: string;
  /** The broker assigns (KIP-848), so client-side strategies do not apply. */
  newProtocol?: boolean;
  /** What was assumed or left out. */
  notes: string[];
}
