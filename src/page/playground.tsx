import { redoDepth, undoDepth } from '@codemirror/commands';
import type { JSX } from 'preact';
import { useMemo, useRef, useState } from 'preact/hooks';
import type { InputKind } from '../sources/input-kind.ts';
import { listSome } from '../text/words.ts';
import { Editor, type EditorHandle, type TextEdit } from './editor.tsx';
import { FileView } from './file-view.tsx';
import { GroupView } from './group-view.tsx';
import { InputName, keep, recall } from './kept.ts';
import { OwnTexts } from './own-texts.ts';
import { Fault, InPlayground, InputPending, Picker } from './parts.tsx';
import { readInput } from './read-input.ts';
import { ScenarioView } from './scenario-view.tsx';
import { useSettled } from './use-settled.ts';

export type Example = [name: string, text: string];

interface Source {
  /** Of an example, or of one of the user's texts. */
  name: string;
  text: string;
  isTyped: boolean;
  /** Counts the inputs. A new one starts without the changes and searches that were meant for the one before. */
  input: number;
  group: string;
  /** What the user says that the text is. */
  kind: InputKind | undefined;
}

const KINDS = new Map(
  Object.entries({
    group: 'Assignments',
    scenario: 'Timeline',
    describe: 'Describe output',
    settings: 'Settings',
    log: 'Log',
  } satisfies Record<InputKind, string>),
);

export function Playground({ examples }: { examples: Example[] }): JSX.Element {
  const editor = useRef<EditorHandle>(null);
  const [own] = useState(() => new OwnTexts());
  const textOf = (name = ''): string | undefined => own.byName.get(name)?.text ?? new Map(examples).get(name);
  const opened = (name: string, input: number): Source => ({
    name,
    text: textOf(name) ?? '',
    isTyped: false,
    input,
    group: '',
    kind: undefined,
  });
  const [source, setSource] = useState(() => {
    const last = recall<Pick<Source, 'name' | 'input' | 'group' | 'kind'>>('shown');
    return last && textOf(last.name) !== undefined
      ? { ...opened(last.name, last.input), ...last }
      : opened(examples[0][0], (last?.input ?? 0) + 1);
  });
  // Keystrokes can come faster than renders.
  const latest = useRef(source);
  const update = (next: Source): void => {
    latest.current = next;
    keep('shown', { name: next.name, input: next.input, group: next.group, kind: next.kind });
    setSource(next);
  };
  const onEdit = ({ state, text, isTyped, replacesAll }: TextEdit): void => {
    const before = latest.current;
    const name = own.byName.has(before.name) ? before.name : own.freeName();
    own.keep(name, text, state);
    update({ ...(replacesAll && text !== before.text ? opened(name, before.input + 1) : before), name, text, isTyped });
  };
  const open = (name: string): void => {
    editor.current?.open(textOf(name) ?? '', own.byName.get(name)?.state);
    update(opened(name, source.input + 1));
  };

  const [settled, isTyping] = useSettled(source, source.isTyped);
  const reading = useMemo(() => {
    const parsed = readInput(settled.text, settled.group, settled.kind);
    return { ...parsed, input: `${settled.input} ${parsed.group ?? ''}` };
  }, [settled]);
  const lastGood = useRef(reading);
  if (reading.content) lastGood.current = reading;
  const { content, input } = lastGood.current;
  const { fault, groups } = reading;
  const playground = useMemo(() => ({ goToLine: (line: number) => editor.current?.goTo(line) }), []);
  const { state } = own.byName.get(source.name) ?? {};
  const unkept = [...own.byName].flatMap(([name, { isKept }]) => (isKept ? [] : `"${name}"`));
  const lost = own.lost.flatMap((name) => (own.byName.has(name) ? [] : `"${name}"`));

  return (
    <InPlayground.Provider value={playground}>
      <section class="panel">
        <div class="controls">
          <Picker
            label="Start from"
            options={[...own.byName.keys(), ...examples.map(([name]) => name)]}
            value={source.name}
            onPick={open}
          />
          <button type="button" aria-disabled={!state || undoDepth(state) === 0} onClick={() => editor.current?.undo()}>
            Undo
          </button>
          <button type="button" aria-disabled={!state || redoDepth(state) === 0} onClick={() => editor.current?.redo()}>
            Redo
          </button>
          <Picker
            label="Show as"
            options={[...KINDS.keys()]}
            labels={KINDS}
            value={source.kind ?? reading.kind}
            onPick={(kind) => update({ ...source, kind: kind as InputKind, isTyped: false })}
          />
          {groups.length > 0 && (
            <Picker
              label="Group"
              options={groups}
              value={reading.group}
              onPick={(group) => update({ ...source, group, isTyped: false })}
            />
          )}
        </div>
        <p class="muted" id="editor-label">
          Edit, or paste describe output, a group file, a scenario, settings or a log. Nothing leaves this page.
          {own.byName.size > 0 && !own.byName.has(source.name) && ' Your own text is kept, first in the list above.'}
        </p>
        <Editor first={source.text} handle={editor} onEdit={onEdit} labelledBy="editor-label" />
        {unkept.length > 0 && (
          <p class="notice" role="status">
            {listSome(unkept)} will be lost on a reload: it is too large for this tab's storage, or storage is off.
          </p>
        )}
        {lost.length > 0 && (
          <p class="notice" role="status">
            {listSome(lost)} was too large to keep over the reload. Paste it again.
          </p>
        )}
        {fault && !isTyping && <Fault message={fault} hasResults={content !== undefined} />}
      </section>
      <div key={input} class={fault ? 'stale' : undefined} inert={Boolean(fault)}>
        <InputName.Provider value={input}>
          <InputPending.Provider value={isTyping}>
            {content?.kind === 'group' && <GroupView content={content} />}
            {content?.kind === 'scenario' && <ScenarioView content={content} />}
            {(content?.kind === 'log' || content?.kind === 'settings') && (
              <FileView key={content.kind} content={content} />
            )}
          </InputPending.Provider>
        </InputName.Provider>
      </div>
    </InPlayground.Provider>
  );
}
