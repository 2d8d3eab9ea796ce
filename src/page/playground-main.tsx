import { compute, type Task } from './compute.ts';
import { type FileTask, judgeFile } from './judge-file.ts';
import { type Example, Playground } from './playground.tsx';
import { Frame, start } from './start.tsx';

// A script of its own, so that a report does not carry the editor and the readers of settings.
start(
  ({ examples }: { examples: Example[] }) => (
    <Frame title="Playground">
      <Playground examples={examples} />
    </Frame>
  ),
  (task: Task | FileTask) =>
    task.kind === 'log' || task.kind === 'settings' ? judgeFile(task) : compute(task as Task),
);
