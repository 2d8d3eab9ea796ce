import { defineAssignor } from '../assignors/custom.ts';
import { type Comparison, compareStrategies } from '../diagnose/balance/compare.ts';
import { simulate, strategiesFor, withAssumed } from '../diagnose/simulation/simulate.ts';
import { type Inspection, inspectGroup, partitionLags } from '../diagnose/snapshot/inspect.ts';
import type { Group } from '../group/group.ts';
import { type GroupContent, type ScenarioContent, snapshotIn } from '../report/html/content.ts';
import { type RecordedRun, recordRun } from '../report/lanes.ts';
import type { Scenario } from '../scenario/scenario.ts';
import type { Applied } from './changes/changes.ts';

/** `isStale`: the settings have changed since the strategies were played side by side. */
export type Task = GroupContent | (ScenarioContent & { isStale: boolean });

/** Findings and a custom assignor's result hold only for the group as it was given. */
export const groupTask = (
  content: GroupContent,
  { value, isChanged }: { value: Group; isChanged: boolean },
): GroupContent => ({
  ...content,
  ...(isChanged && { custom: undefined, inspecting: false }),
  snapshot: { ...content.snapshot, group: value },
});

/** What was assumed is dropped after a change, which may give that very value. */
export const scenarioTask = (
  content: ScenarioContent,
  { value, isChanged, listed }: Applied<object, Scenario>,
): Task => ({
  ...content,
  ...(isChanged && { assumed: content.assumed?.filter(({ code }) => code === 'not-simulated') }),
  file: value,
  isStale: listed.some(({ item }) => !('strategy' in item)),
});

export interface GroupResult {
  comparison: Comparison;
  inspection: Inspection;
  lags: Float64Array | undefined;
}

export interface ScenarioResult {
  run: RecordedRun;
  sideBySide: ScenarioContent['sideBySide'];
}

export function compute(task: Task): GroupResult | ScenarioResult {
  if (task.kind === 'scenario') {
    const { file, recorded, sideBySide, isStale, assumed = [] } = task;
    // A custom assignor's code is not in the page.
    const playable =
      isStale && sideBySide
        ? strategiesFor(file, {}).filter((name) => sideBySide.some(([each]) => each === name))
        : undefined;
    return {
      run: withAssumed(recorded ?? recordRun(file, {}), assumed),
      sideBySide: playable?.map((strategy) => [strategy, simulate(file, { strategy })]) ?? sideBySide,
    };
  }
  const snapshot = snapshotIn(task);
  const inspection = inspectGroup(snapshot);
  const custom = (task.custom ?? []).map(([name, assignment]) => defineAssignor({ name, assign: () => assignment }));
  return {
    inspection,
    comparison: compareStrategies(inspection.group, snapshot.seed ?? 1, custom, snapshot),
    lags: partitionLags(snapshot, inspection.group),
  };
}
