import type { Amounts, GroupTraffic, Member, ReplicaRacks } from '../group/group.ts';
import type { Client } from '../profiles/profile.ts';

/** A time with its unit, such as `20ms` or `1m30s`. */
export type Duration = string | 0;

/** For one record. A range can also be written `10ms to 30ms`. */
export type ProcessingTime = Duration | { min: Duration; max: Duration };

/** Kafka's keys, or the client's own names for them. */
export type Config = Readonly<Record<string, string | number | boolean | readonly string[]>>;

interface Behaviour {
  client?: Client;
  processing?: ProcessingTime;
  config?: Config;
}

export interface ScenarioMember extends Member, Behaviour {}

export type ScenarioEvent = { at: Duration } & (
  | { join: string | ScenarioMember }
  | { leave: string }
  | { crash: string }
  | { pause: string; for: Duration }
  | { partitions: Readonly<Record<string, number>> }
  | { produce: Amounts }
  | { subscribe: string; topics: readonly string[] }
  | { rollingRestart: { every: Duration; down: Duration } }
);

/** The content of a scenario file. It is plain data, so it survives JSON and YAML. */
export interface Scenario extends Behaviour, GroupTraffic {
  topics: Readonly<Record<string, number>>;
  members: number | readonly (string | ScenarioMember)[];
  racks?: Readonly<Record<string, ReplicaRacks>>;

  /** For each topic, how many keys its records have, and the busiest key's share of them, such as `5%`. */
  keys?: Readonly<Record<string, number | { count?: number; busiest?: number | string }>>;
  events?: readonly ScenarioEvent[];
  duration?: Duration;
  /** For processing times and `random`, unless a run is given another. The default is 1. */
  seed?: number;
}
