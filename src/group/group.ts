export interface Member {
  id: string;
  /** Left out: every topic. */
  topics?: readonly string[];
  /** What it holds now, per topic. */
  owned?: Readonly<Record<string, readonly number[]>>;
  /** The generation in which it was given `owned`. */
  generation?: number;
  /** `group.instance.id` */
  instanceId?: string;
  /** `client.rack` */
  rack?: string;
}

/** The racks that hold a replica, per partition of one topic. */
export type ReplicaRacks = readonly (readonly string[])[];

export interface Group {
  /** Partitions per topic. */
  topics: Readonly<Record<string, number>>;
  members: readonly Member[];
  racks?: Readonly<Record<string, ReplicaRacks>>;
}

export const GROUP_KEYS = ['topics', 'members', 'racks'];
export const MEMBER_KEYS = ['id', 'topics', 'owned', 'generation', 'instanceId', 'rack'];

/** Kafka's generation for a member that has not been in the group yet. */
export const NO_GENERATION = -1;
