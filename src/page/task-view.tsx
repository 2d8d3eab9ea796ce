import type { JSX } from 'preact';
import { writeYaml } from '../sources/yaml.ts';
import type { Task } from './compute.ts';
import { GroupView } from './group-view.tsx';
import { ScenarioView } from './scenario-view.tsx';
import type { ViewProps } from './view-props.ts';

export function TaskView({ task, ...rest }: ViewProps<Task>): JSX.Element {
  return task.kind === 'group' ? <GroupView task={task} {...rest} /> : <ScenarioView task={task} {...rest} />;
}

/** The file that gives the same result on the command line. */
export function fileOf(task: Task): string {
  return task.kind === 'group' ? writeYaml(task.snapshot.group, 3) : writeYaml(task.file, 2);
}

export function Download({ name, text }: { name: string; text: () => string }): JSX.Element {
  const save = (): void => {
    const href = URL.createObjectURL(new Blob([text()], { type: 'text/plain' }));
    Object.assign(document.createElement('a'), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  return (
    <button type="button" onClick={save}>
      Download {name}
    </button>
  );
}
