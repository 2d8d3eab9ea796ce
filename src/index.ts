import { resolveStrategy, type Strategy, withTolerance } from './assignors/strategies.ts';
import { Assignment } from './group/assignment.ts';
import type { Group } from './group/group.ts';
import { indexGroup } from './group/index-group.ts';
import { freshSeed } from './seed.ts';

export type { Assignor } from './assignors/assignor.ts';
export { type AssignorDefinition, defineAssignor, type Subscription, type TopicTraffic } from './assignors/custom.ts';
export type { Strategy } from './assignors/strategies.ts';
export type { Assignment, AssignmentJson } from './group/assignment.ts';
export type { Group, Member } from './group/group.ts';
export { type ErrorCode, KafkaRebalanceError } from './text/error.ts';

export interface AssignOptions {
  /** Makes `random` repeat. */
  seed?: number;
  /** For `load-aware`: how far the peak may be above the best before anything moves. The default is 0.1. */
  tolerance?: number;
  /** Told when the group has too many racks for exact locality. */
  onNote?: (text: string) => void;
}

/** Decides who owns each partition. */
export function assign(group: Group, strategy: Strategy = 'range', options: AssignOptions = {}): Assignment {
  const assignor = withTolerance(resolveStrategy(strategy), options.tolerance);
  const indexed = indexGroup(group);
  return new Assignment(indexed, assignor.solve(indexed, options.seed ?? freshSeed(), options.onNote));
}
