import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { groupContent } from '../report/html/content.ts';
import { parseScenario, SCENARIO_EXTRAS } from '../scenario/plan-scenario.ts';
import { readDescribeOutput } from '../sources/describe/describe.ts';
import { readGroupText } from '../sources/group-text.ts';
import { readYaml } from '../sources/yaml.ts';
import { KafkaRebalanceError, messageOf } from '../text/error.ts';
import { isMapping } from '../text/shape.ts';
import type { Task } from './compute.ts';
import { Download, fileOf, TaskView } from './task-view.tsx';

const NAME = 'editor';
const TYPING_PAUSE_MS = 250;
const MOST_NUMBERED_LINES = 5000;

interface Reading {
  task?: Task;
  fault?: { message: string; line: number | undefined };
  /** Describe output is downloaded as a group file. */
  described?: boolean;
}

function read(text: string, group: string): Reading {
  try {
    const described = readDescribeOutput(text, NAME, group || undefined);
    if (described) return { task: { ...groupContent(described), inspecting: true }, described: true };
    const asScenario = (file: unknown): Task | undefined => {
      if (!isMapping(file) || !SCENARIO_EXTRAS.groupKeys.some((key) => key in file)) return undefined;
      return { kind: 'scenario', file: parseScenario(file), seed: 1 };
    };
    return {
      task: (text.includes(':') && readYaml(text, NAME, asScenario)) || groupContent(readGroupText(text, NAME)),
    };
  } catch (error) {
    const message = messageOf(error)
      .replace(new RegExp(`^${NAME}(:\\d+)?: `), '')
      .replace('with --group', 'in the Group field');
    return { fault: { message, line: error instanceof KafkaRebalanceError ? error.line : undefined } };
  }
}

export function Playground({ examples }: { examples: [name: string, text: string][] }): JSX.Element {
  const [text, setText] = useState(examples[0][1]);
  const [group, setGroup] = useState('');
  const [{ task, fault, described }, setReading] = useState(() => read(text, group));
  const lastRead = useRef(text + group);
  const editor = useRef<HTMLTextAreaElement>(null);
  const gutter = useRef<HTMLDivElement>(null);

  useEffect(() => {
    const timer = setTimeout(() => {
      if (lastRead.current !== text + group) setReading((before) => ({ task: before.task, ...read(text, group) }));
      lastRead.current = text + group;
    }, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text, group]);

  const onChange = (changed: Task): void => {
    const written = fileOf(changed);
    lastRead.current = written + group;
    setText(written);
    setReading({ task: changed });
  };
  const lines = text.split('\n');
  const goToFault = (): void => {
    const start = lines.slice(0, (fault?.line ?? 1) - 1).reduce((sum, line) => sum + line.length + 1, 0);
    editor.current?.setSelectionRange(start, start + (lines[(fault?.line ?? 1) - 1]?.length ?? 0));
    editor.current?.focus();
  };

  return (
    <>
      <section class="panel">
        <div class="controls">
          <label>
            Start from
            <select onChange={({ currentTarget }) => setText(examples[currentTarget.selectedIndex][1])}>
              {examples.map(([name]) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          </label>
          {(group !== '' || fault?.message.includes('Group field')) && (
            <label>
              Group
              <input value={group} onInput={({ currentTarget }) => setGroup(currentTarget.value)} />
            </label>
          )}
          <Download name={`${task?.kind ?? 'group'}.yaml`} text={() => (described && task ? fileOf(task) : text)} />
        </div>
        <label for="editor">
          Edit, or paste describe output, a group file or a scenario. Nothing leaves this page.
        </label>
        <div class="editor">
          <div class="gutter" ref={gutter} aria-hidden="true">
            {lines.slice(0, MOST_NUMBERED_LINES).map((_, index) => (
              <div key={index} class={index + 1 === fault?.line ? 'faulty' : undefined}>
                {index + 1 === fault?.line ? '▶ ' : ''}
                {index + 1}
              </div>
            ))}
          </div>
          <textarea
            id="editor"
            ref={editor}
            value={text}
            wrap="off"
            spellcheck={false}
            aria-invalid={Boolean(fault)}
            onInput={({ currentTarget }) => setText(currentTarget.value)}
            onScroll={({ currentTarget }) => gutter.current?.scrollTo(0, currentTarget.scrollTop)}
          />
        </div>
        {fault && (
          <p class="fault" role="alert">
            {fault.line && (
              <button type="button" onClick={goToFault}>
                Line {fault.line}
              </button>
            )}{' '}
            {fault.message}
          </p>
        )}
      </section>
      {task && (
        <div class={fault ? 'stale' : undefined} inert={Boolean(fault)}>
          <TaskView key={task.kind} task={task} onChange={onChange} />
        </div>
      )}
    </>
  );
}
