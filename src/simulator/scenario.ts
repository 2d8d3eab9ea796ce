import type { Assignor } from '../assignors/assignor.ts';
import type { Group, Member } from '../group/group.ts';
import type { Settings } from '../settings/settings.ts';

/** Milliseconds per record, drawn evenly from this range. */
export interface Processing {
  minMs: number;
  maxMs: number;
}

export interface MemberPlan extends Member {
  topics: readonly string[];
  settings: Settings;
  processing: Processing;
  /** In order of preference. Under the new protocol, the broker's one. */
  assignors: Assignor[];
}

export type Action = { atMs: number } & (
  | { type: 'join'; plan: MemberPlan }
  | { type: 'leave' | 'crash'; member: string }
  | { type: 'pause'; member: string; forMs: number }
  | { type: 'restart'; member: string; downMs: number }
  | { type: 'subscribe'; member: string; topics: string[] }
  | { type: 'grow'; topic: string; partitions: number }
);

/** A scenario file, checked and with every default filled in. */
export interface Scenario {
  topics: Map<string, number>;
  racks: Group['racks'];
  /** Records a second: for the whole topic, or per partition. */
  produce: Map<string, number | number[]>;
  backlog: Map<string, number | number[]>;
  /** For the broker's keys and the protocol. */
  settings: Settings;
  /** In order of time, starting with the first members' joins. */
  actions: Action[];
  durationMs: number;
}

export function plansOf(scenario: Pick<Scenario, 'actions'>): MemberPlan[] {
  return scenario.actions.flatMap((action) => (action.type === 'join' ? [action.plan] : []));
}
