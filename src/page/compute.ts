import { defineAssignor } from '../assignors/custom.ts';
import { type Comparison, compareStrategies } from '../diagnose/compare.ts';
import { type Inspection, inspectGroup, partitionLags } from '../diagnose/inspect.ts';
import { type GroupContent, type ScenarioContent, snapshotIn } from '../report/html/content.ts';
import { type RecordedRun, recordRun } from '../report/lanes.ts';
import { messageOf } from '../text/error.ts';

export type Task = GroupContent | ScenarioContent;

export interface Results {
  group: { comparison: Comparison; inspection: Inspection; lags: Float64Array | undefined };
  scenario: RecordedRun;
}

export type Answer<Result> = { result: Result } | { error: string };

function compute(task: Task): Results[Task['kind']] {
  if (task.kind === 'scenario') return task.recorded ?? recordRun(task.file, { seed: task.seed });
  const snapshot = snapshotIn(task);
  const inspection = inspectGroup(snapshot);
  const custom = (task.custom ?? []).map(([name, assignment]) => defineAssignor({ name, assign: () => assignment }));
  return {
    inspection,
    comparison: compareStrategies(inspection.group, task.seed, custom, snapshot),
    lags: partitionLags(snapshot, inspection.group),
  };
}

/** The worker's side. All computing happens there, so that the page never freezes. */
export function serveTasks(): void {
  self.onmessage = ({ data }: MessageEvent<Task>) => {
    try {
      self.postMessage({ result: compute(data) });
    } catch (error) {
      self.postMessage({ error: messageOf(error) });
    }
  };
}
