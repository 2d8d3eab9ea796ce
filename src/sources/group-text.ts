import { invalidAt } from '../group/error.ts';
import { parseGroup } from '../group/parse-group.ts';
import type { Snapshot } from '../group/snapshot.ts';
import { SCENARIO_EXTRAS } from '../simulator/parse-scenario.ts';
import { DESCRIBE_COMMAND, readDescribeOutput } from './describe/describe.ts';
import { readYaml } from './yaml.ts';

/** Reads a group file, the group of a scenario, or describe output; the content tells which. */
export function readGroupText(text: string, file: string, groupId?: string): Snapshot {
  const advice = `Give a group file with topics and members, or the output of: ${DESCRIBE_COMMAND}`;
  if (text.trim() === '') throw invalidAt(file, undefined, `this is empty. ${advice}`);
  const described = readDescribeOutput(text, file, groupId);
  if (described) return described;
  if (!text.includes(':')) throw invalidAt(file, undefined, `this is not a group. ${advice}`);
  return { group: readYaml(text, file, (value) => parseGroup(value, SCENARIO_EXTRAS)), notes: [] };
}
