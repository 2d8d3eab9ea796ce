import { findBuiltIn } from '../assignors/strategies.ts';
import type { Snapshot } from '../group/snapshot.ts';
import { CLIENTS } from '../profiles/clients.ts';
import { STRATEGY } from '../profiles/keys.ts';
import { parseGroup, unknownOwnedTopics } from '../scenario/parse-group.ts';
import { SCENARIO_EXTRAS } from '../scenario/plan-scenario.ts';
import type { Scenario } from '../scenario/scenario.ts';
import { invalid, invalidAt } from '../text/error.ts';
import { asWholeNumber, isMapping } from '../text/shape.ts';
import { DESCRIBE_COMMAND, readDescribeOutput } from './describe/describe.ts';
import { firstLineOf } from './line-numbers.ts';
import { readYaml } from './yaml.ts';

/** Reads a group file, the group of a scenario, or describe output; the content tells which. */
export function readGroupText(text: string, file: string, groupId?: string): Snapshot {
  const advice = `Give a group file with topics and members, or the output of: ${DESCRIBE_COMMAND}`;
  if (text.trim() === '') throw invalidAt(file, 1, `this is empty. ${advice}`);
  const described = readDescribeOutput(text, file, groupId);
  if (described) return described;
  const notAGroup = `this is not a group. ${advice}. Of other tools' output, only that of rpk group describe is read.`;
  if (!/(?:[Tt]opics|TOPICS|members)["']?\s*:/.test(text)) throw invalidAt(file, firstLineOf(text), notAGroup);
  return readYaml(text, file, (value) => {
    const foreign = isMapping(value) && Object.keys(value).find((key) => /^(?:state|group ?id)$/i.test(key));
    if (foreign) throw invalid(notAGroup, [foreign]);
    const group = parseGroup(value, SCENARIO_EXTRAS);
    const { client, config, seed } = value as Scenario;
    const newProtocol = String(config?.['group.protocol']).toLowerCase() === 'consumer';
    const named = config?.[newProtocol ? 'group.remote.assignor' : STRATEGY];
    const strategy = typeof named === 'string' ? findBuiltIn(named)?.name : undefined;
    return {
      group,
      strategy,
      client: CLIENTS.find((name) => name === String(client).toLowerCase()),
      newProtocol,
      seed: seed == null ? undefined : asWholeNumber(seed, ['seed']),
      notes: unknownOwnedTopics(group.members, Object.keys(group.topics)),
    };
  });
}

/** Gives `use` a scenario that is not checked yet, since an override may mend it. The errors of `use` get their line. */
export const readScenarioText = <Result>(text: string, file: string, use: (scenario: Scenario) => Result): Result =>
  readYaml(
    text,
    file,
    (value) => use(value as Scenario),
    'Add topics and members, or start from one of examples/scenarios.',
  );
