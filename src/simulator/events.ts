import type { Cause } from '../group/cause.ts';
import type { Action } from './scenario.ts';

/** `working` members read what they hold. `out` ones run on, but the group has dropped them. */
export type MemberState = 'working' | 'waiting' | 'paused' | 'out' | 'down';

export interface PartitionName {
  readonly topic: string;
  readonly number: number;
}

export interface RecordCounts {
  produced: number;
  processed: number;
  duplicates: number;
  lost: number;
  waiting: number;
}

export type Happening =
  | { type: 'action'; action: Action }
  | { type: 'partitions-created'; partitions: readonly PartitionName[] }
  | { type: 'state'; member: string; state: MemberState; holds: readonly PartitionName[] }
  | { type: 'rebalance-started'; cause: Cause; member: string | null }
  | { type: 'rebalance-ended'; reassigned: number; strategy: string | undefined; members: number }
  /** The coordinator gave up on a member. */
  | { type: 'expired'; member: string; timeout: 'session' | 'rebalance'; afterMs: number }
  /** A batch outlasted `limitMs`. `stuckAt` names where it started in each partition that had no later commit. */
  | {
      type: 'too-slow';
      member: string;
      limit: SlowLimit;
      limitMs: number;
      records: number;
      needsMs: number;
      stuckAt: string[];
    }
  | { type: 'took-over'; member: string }
  | { type: 'committed'; member: string }
  | { type: 'commit-failed'; member: string; records: number }
  | { type: 'handled-again'; member: string; records: number }
  | { type: 'skipped'; member: string; partition: PartitionName; records: number }
  | { type: 'lag'; total: number; perMember: Map<string, number> }
  | { type: 'finished'; records: RecordCounts };

export type SlowLimit = 'max.poll.interval.ms' | 'session.timeout.ms';
export type SimulationEvent = Happening & { atMs: number };
export type Emit = (happening: Happening) => void;
