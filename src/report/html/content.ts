import type { Problem } from '../../advice/finding.ts';
import type { Diagnosis } from '../../diagnose/doctor/doctor.ts';
import type { Explanation } from '../../diagnose/logs/explain.ts';
import type { Simulation } from '../../diagnose/simulation/simulate.ts';
import type { AssignmentJson } from '../../group/assignment.ts';
import type { Snapshot } from '../../group/snapshot.ts';
import type { GroupOptions, RunOptions } from '../../scenario/command-options.ts';
import type { Scenario } from '../../scenario/scenario.ts';
import { withoutUnusedValues } from '../../scenario/unused-settings.ts';
import type { Tuning } from '../../tune/tune.ts';
import type { RecordedRun } from '../lanes.ts';

/** Figures by topic and partition, in a form that survives JSON. */
type Entries = [topic: string, [partition: number, figure: number][]][];

const asEntries = (map: Snapshot['lag']): Entries | undefined =>
  map && [...map].map(([topic, own]) => [topic, [...own]]);
const asMap = (entries?: Entries): Snapshot['lag'] =>
  entries && new Map(entries.map(([topic, own]) => [topic, new Map(own)]));

/** A page holds its input as the command read it, and the command's options apart, so that it can change them. */
interface Made<Options> {
  options: Options;
  /** The other arguments, which give this input. A cluster has none: it moves on, and its address is not for a page. */
  source?: string[] | undefined;
  /** The values of `--strategy` that no control stands for, such as `all` or a module. */
  strategies?: string[] | undefined;
}

/** Stands in `source` for a text that is in no file. */
export const NO_FILE = 'FILE';

export interface GroupContent extends Made<GroupOptions> {
  kind: 'group';
  snapshot: Omit<Snapshot, 'lag' | 'ends'> & { lag?: Entries; ends?: Entries };
  /** Shows what is wrong with the group, which makes sense only before any what-if. */
  inspecting?: boolean;
  /** A custom assignor's code stays out of the page, so only its result is here. */
  custom?: [name: string, assignment: AssignmentJson][];
}

export interface ScenarioContent extends Made<RunOptions> {
  kind: 'scenario';
  file: Scenario;
  assumed?: Problem[];
  /** The run of a custom assignor, which the page cannot repeat. */
  recorded?: RecordedRun;
  sideBySide?: [strategy: string, run: Pick<Simulation, 'rebalances' | 'totals'>][];
}

/** What a page shows. */
export type Content =
  | GroupContent
  | ScenarioContent
  | { kind: 'explanation'; explanation: Explanation }
  | { kind: 'diagnosis'; diagnosis: Diagnosis }
  | { kind: 'monitor'; diagnosis: Diagnosis; intervalMs: number }
  | { kind: 'tuning'; tuning: Tuning }
  | { kind: 'playground'; examples: [name: string, text: string][] };

export function groupContent(
  snapshot: Snapshot,
  source: string[] | undefined,
  options: GroupOptions = {},
): GroupContent {
  return {
    kind: 'group',
    snapshot: { ...snapshot, lag: asEntries(snapshot.lag), ends: asEntries(snapshot.ends) },
    source,
    options,
  };
}

export const scenarioContent = (scenario: Scenario, source: string[] | undefined): ScenarioContent => ({
  kind: 'scenario',
  file: withoutUnusedValues(scenario),
  source,
  options: {},
});

export function snapshotIn({ snapshot }: GroupContent): Snapshot {
  return { ...snapshot, lag: asMap(snapshot.lag), ends: asMap(snapshot.ends) };
}
