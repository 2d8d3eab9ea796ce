import type { Problem } from '../advice/finding.ts';
import type { Assignor } from '../assignors/assignor.ts';
import type { Group, Member } from '../group/group.ts';
import type { Keys } from '../group/keys.ts';
import type { Amount, TrafficByTopic } from '../group/traffic.ts';
import { totalOf } from '../group/traffic.ts';
import type { Settings } from '../profiles/settings.ts';

/** Milliseconds per record, drawn evenly from this range. */
export interface Processing {
  minMs: number;
  maxMs: number;
}

export interface MemberPlan extends Member {
  topics: readonly string[];
  settings: Settings;
  /** At a cost of 1, and at its capacity. */
  processing: Processing;
  /** For a record of the costliest topic. */
  slowestRecordMs: number;
  /** In order of preference. Under the new protocol, the broker's one that it names, if any. */
  assignors: Assignor[];
  /** What its real client would refuse or ignore. */
  problems: Problem[];
}

export type Action = { atMs: number } & (
  | { type: 'join'; plan: MemberPlan }
  | { type: 'leave' | 'crash'; member: string }
  | { type: 'pause'; member: string; forMs: number }
  | { type: 'restart'; member: string; downMs: number }
  | { type: 'subscribe'; member: string; topics: string[] }
  | { type: 'grow'; topic: string; partitions: number }
  | { type: 'produce'; topic: string; rates: Amount }
);

/** A scenario, checked and with every default filled in. */
export interface Plan extends TrafficByTopic {
  topics: Map<string, number>;
  racks: Group['racks'];
  keys: ReadonlyMap<string, Keys>;

  /** For the broker's keys and the protocol. */
  settings: Settings;
  /** In order of time, starting with the first members' joins. */
  actions: Action[];
  durationMs: number;
  seed: number;
}

export function plansOf({ actions }: Plan): MemberPlan[] {
  return actions.flatMap((action) => (action.type === 'join' ? [action.plan] : []));
}

export function hasTraffic({ produce, backlog, actions }: Plan): boolean {
  const later = actions.flatMap((action) => (action.type === 'produce' ? [action.rates] : []));
  return [...produce.values(), ...backlog.values(), ...later].some((amount) => totalOf(amount) > 0);
}
