import { type JSX, render } from 'preact';
import { useState } from 'preact/hooks';
import type { Content } from '../report/html/content.ts';
import { serveTasks, type Task } from './compute.ts';
import { ExplanationView } from './explanation-view.tsx';
import { Playground } from './playground.tsx';
import { Download, fileOf, TaskView } from './task-view.tsx';

function Report({ first }: { first: Task }): JSX.Element {
  const [task, setTask] = useState(first);
  const actions = (
    <>
      <button type="button" disabled={task === first} onClick={() => setTask(first)}>
        Undo all changes
      </button>
      <Download name={`${task.kind}.yaml`} text={() => fileOf(task)} />
    </>
  );
  return <TaskView task={task} onChange={setTask} actions={actions} />;
}

function Page({ content }: { content: Content }): JSX.Element {
  const titles = {
    group: 'Assignments',
    scenario: 'Timeline',
    explanation: 'Rebalances in the logs',
    playground: 'Playground',
  };
  return (
    <main>
      <h1>
        <span>kafka-rebalance</span> {titles[content.kind]}
      </h1>
      {content.kind === 'playground' && <Playground examples={content.examples} />}
      {content.kind === 'explanation' && <ExplanationView explanation={content.explanation} />}
      {(content.kind === 'group' || content.kind === 'scenario') && <Report first={content} />}
    </main>
  );
}

// One script is both the page and its worker.
if (typeof document === 'undefined') serveTasks();
else {
  const content: Content = JSON.parse(document.getElementById('content')?.textContent ?? '');
  render(<Page content={content} />, document.getElementById('page') as HTMLElement);
}
