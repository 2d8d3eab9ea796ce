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
  /** Relative speed. The default is 1. */
  capacity?: number;
}

/** The racks that hold a replica, per partition of one topic. */
export type ReplicaRacks = readonly (readonly string[])[];

/** One amount for the whole topic, or one for each partition. */
export type Amounts = Readonly<Record<string, number | readonly number[]>>;

export interface GroupTraffic {
  /** Records a second. */
  produce?: Amounts;
  /** Records waiting. */
  backlog?: Amounts;
  /** Relative work per record. The default is 1. */
  cost?: Readonly<Record<string, number>>;
}

export interface Group extends GroupTraffic {
  /** Partitions per topic. */
  topics: Readonly<Record<string, number>>;
  members: readonly Member[];
  racks?: Readonly<Record<string, ReplicaRacks>>;
}

export const GROUP_KEYS = ['topics', 'members', 'racks', 'produce', 'backlog', 'cost'];
export const MEMBER_KEYS = ['id', 'topics', 'owned', 'generation', 'instanceId', 'rack', 'capacity'];

/** Kafka's generation for a member that has not been in the group yet. */
export const NO_GENERATION = -1;
