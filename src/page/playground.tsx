import type { JSX } from 'preact';
import { useMemo, useRef, useState } from 'preact/hooks';
import { applySplices, splicesFor } from '../sources/yaml-patch.ts';
import { Editor, type EditorHandle } from './editor.tsx';
import { FileView } from './file-view.tsx';
import { GroupView } from './group-view.tsx';
import { Download, Field, InputPending, Picker } from './parts.tsx';
import { readInput, type View } from './read-input.ts';
import { ScenarioView } from './scenario-view.tsx';
import { attempt, useSettled } from './use-settled.ts';

export type Example = [name: string, text: string];

const OWN = 'Your text';

/** For this tab alone, since the text may hold a password. Without storage, a reload starts over. */
const kept = {
  get: (key: 'shown' | 'own'): string | undefined =>
    attempt(() => sessionStorage.getItem(`playground-${key}`)).value ?? undefined,
  set: (key: 'shown' | 'own', text: string): unknown =>
    attempt(() => sessionStorage.setItem(`playground-${key}`, text)),
};

export function Playground({ examples }: { examples: Example[] }): JSX.Element {
  const editor = useRef<EditorHandle>(null);
  /** The text as the user last left it. What the controls write goes on top of this. */
  const [source, setSource] = useState(() => ({
    text: kept.get('shown') ?? examples[0][1],
    isTyped: false,
    group: '',
    view: undefined as View | undefined,
  }));
  const [own, setOwn] = useState(kept.get('own'));
  const [shown, setShown] = useState(source.text);
  const [settled, isTyping] = useSettled(source, source.isTyped);
  const reading = useMemo(() => readInput(settled.text, settled.group, settled.view), [settled]);
  const lastGood = useRef(reading);
  if (reading.content) lastGood.current = reading;
  const { content, isFile } = lastGood.current;
  const { fault, groups } = reading;

  const exampleWith = (text: string): string | undefined => examples.find(([, each]) => each === text)?.[0];
  const keep = (text: string): void => {
    setShown(text);
    kept.set('shown', text);
    if (exampleWith(text) !== undefined) return;
    setOwn(text);
    kept.set('own', text);
  };
  const onText = (text: string, isTyped: boolean): void => {
    keep(text);
    setSource(({ group, view }) => ({ text, isTyped, group, view: isTyped ? view : undefined }));
  };
  const writeBack = (before: unknown, after: unknown): void => {
    if (!isFile || isTyping || fault) return;
    const text = applySplices(settled.text, splicesFor(settled.text, before, after));
    editor.current?.write(text, true);
    keep(text);
  };
  const choices = new Map([...examples, ...(own === undefined ? [] : [[OWN, own] as Example])]);
  const actions = isFile ? (
    <Download name={`${content?.kind}.yaml`} text={() => editor.current?.text() ?? ''} />
  ) : undefined;

  return (
    <>
      <section class="panel">
        <div class="controls">
          <Picker
            label="Start from"
            options={[...choices.keys()]}
            value={exampleWith(shown) ?? OWN}
            onPick={(name) => editor.current?.write(choices.get(name) ?? '', false)}
          />
          <button type="button" onClick={() => editor.current?.undo()}>
            Undo
          </button>
          {isFile && (
            <Picker
              label="Show"
              options={['group', 'scenario']}
              labels={new Map(Object.entries({ group: 'Assignments', scenario: 'Timeline' }))}
              value={source.view ?? content?.kind}
              onPick={(view) => setSource({ ...source, text: shown, view: view as View, isTyped: false })}
            />
          )}
          {groups && (
            <Field
              label="Group"
              value={source.group}
              onInput={(group) => setSource({ ...source, group, isTyped: true })}
            />
          )}
        </div>
        <p class="muted" id="editor-label">
          Edit, or paste describe output, a group file, a scenario, settings or a log. Nothing leaves this page.
        </p>
        <Editor first={source.text} handle={editor} onText={onText} labelledBy="editor-label" />
        {fault && !isTyping && (
          <p class="fault" role="alert">
            {fault.line && (
              <button type="button" onClick={() => editor.current?.goTo(Number(fault.line))}>
                Line {fault.line}
              </button>
            )}{' '}
            {fault.message}
          </p>
        )}
      </section>
      <div class={fault ? 'stale' : undefined} inert={Boolean(fault)}>
        <InputPending.Provider value={isTyping}>
          {content?.kind === 'group' && (
            <GroupView
              content={content}
              actions={actions}
              onApplied={(group) => writeBack(content.snapshot.group, group)}
            />
          )}
          {content?.kind === 'scenario' && (
            <ScenarioView content={content} actions={actions} onApplied={(file) => writeBack(content.file, file)} />
          )}
          {(content?.kind === 'log' || content?.kind === 'settings') && (
            <FileView key={content.kind} content={content} />
          )}
        </InputPending.Provider>
      </div>
    </>
  );
}
