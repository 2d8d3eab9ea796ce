import { type ComponentChildren, type Context, createContext, type JSX } from 'preact';
import { useContext, useId, useState } from 'preact/hooks';
import { partitionList } from '../report/headline.ts';
import { count, plural } from '../text/words.ts';
import { withFieldName } from './field-names.ts';
import type { TaskState } from './use-result.ts';

const ROWS_AT_A_TIME = 50;

/** How many to show of a long list, and the button that shows more. */
export function useGrowing(total: number, noun: string): [shown: number, button: JSX.Element | false] {
  const [shown, setShown] = useState(ROWS_AT_A_TIME);
  return [
    shown,
    total > shown && (
      <button type="button" onClick={() => setShown(4 * shown)}>
        Show more of {count(total)} {noun}
      </button>
    ),
  ];
}

/** A title that ends with `>` aligns its column to the right. Long tables grow on request. */
export function Table<Row>(props: {
  name: string;
  titles: string[];
  rows: Row[];
  cells: (row: Row) => ComponentChildren[];
  /** For rows that change places, so that the focus and a click stay with their row. */
  keyOf?: (row: Row) => string;
}): JSX.Element | null {
  const { name, titles, rows, cells, keyOf } = props;
  const [shown, more] = useGrowing(rows.length, 'rows');
  if (rows.length === 0) return null;
  const align = (column: number): string | undefined => (titles[column].endsWith('>') ? 'number' : undefined);
  return (
    <div class="scroll">
      <table aria-label={name}>
        <thead>
          <tr>
            {titles.map((title, column) => (
              <th key={title} scope="col" class={align(column)}>
                {title.replace(/>$/, '')}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, shown).map((row, index) => (
            <tr key={keyOf?.(row) ?? index}>
              {cells(row).map((cell, column) => (
                <td key={column} class={align(column)} data-title={titles[column].replace(/>$/, '')}>
                  {cell}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </div>
  );
}

/** Set in the playground, where every line that is named is in the editor. */
export const InPlayground: Context<{ goToLine(line: number): void } | undefined> = createContext<
  { goToLine(line: number): void } | undefined
>(undefined);

export function LineLink({ line, word = 'line' }: { line: number; word?: string }): JSX.Element {
  const playground = useContext(InPlayground);
  return (
    <button type="button" class="link" onClick={() => playground?.goToLine(line)}>
      {word} {line}
    </button>
  );
}

/** An error, in which each line of the editor is a link. `hasResults`: those from before it are still on show. */
export function Fault({ message, hasResults }: { message: string; hasResults: boolean }): JSX.Element {
  const [place = '', line] = message.match(/^editor(?::(\d+))?: /) ?? [];
  const pieces = line ? message.slice(place.length).split(/\bline (\d+)/) : [message.slice(place.length)];
  return (
    <p class="fault" role="alert">
      {line && (
        <>
          <LineLink word="Line" line={Number(line)} />:{' '}
        </>
      )}
      {pieces.map((piece, at) => (at % 2 === 0 ? piece : <LineLink key={at} line={Number(piece)} />))}
      {hasResults && <b> The results below are from before this change.</b>}
    </p>
  );
}

/** True while the input itself is being typed. */
export const InputPending: Context<boolean> = createContext(false);

/** Shows a result, dimmed while the next one is on its way or after a change that does not work. */
export function Pending({
  outcome,
  isTyping,
  children,
}: {
  outcome: TaskState<unknown>;
  isTyping: boolean;
  children: ComponentChildren;
}): JSX.Element {
  const busy = useContext(InputPending) || isTyping || outcome.busy;
  const error = busy ? undefined : outcome.error;
  return (
    <>
      {error && <Fault message={withFieldName(error)} hasResults={outcome.result !== undefined} />}
      <p class="status" role="status">
        {busy ? 'Working…' : ''}
      </p>
      <div id="result" class={busy || error ? 'stale' : undefined} aria-busy={busy}>
        {children}
      </div>
    </>
  );
}

interface FieldProps {
  label: string;
  value: string;
  onInput: (text: string) => void;
}

/** `found` is how many it matches. Leave it out only where the answer itself says that nothing does. */
export function Search({
  label,
  value,
  onInput,
  hint,
  found,
}: FieldProps & { hint?: string; found?: number }): JSX.Element {
  return (
    <>
      <label>
        {label}
        <input
          type="search"
          value={value}
          placeholder={hint}
          onInput={({ currentTarget }) => onInput(currentTarget.value)}
        />
      </label>
      {found === 0 && value.trim() !== '' && <span role="status">No match.</span>}
    </>
  );
}

/** With `least`, it is for a number. It passes on whatever is typed: the library says what is wrong with it. */
export function Field({
  label,
  value,
  onInput,
  least,
  note,
}: FieldProps & { least?: number | undefined; note?: string | undefined }): JSX.Element {
  const id = useId();
  return (
    <div class="field">
      <label>
        {label}
        <input
          type={least === undefined ? 'text' : 'number'}
          min={least}
          value={value}
          aria-describedby={note && id}
          onInput={({ currentTarget }) => onInput(currentTarget.value)}
        />
      </label>
      {note && (
        <span id={id} class="muted">
          {note}
        </span>
      )}
    </div>
  );
}

export function Picker(props: {
  label: string;
  options: string[];
  labels?: ReadonlyMap<string, string>;
  value: string | undefined;
  onPick: (value: string) => void;
}): JSX.Element {
  const id = useId();
  return (
    <div class="picker">
      <label for={id}>{props.label}</label>
      <select id={id} value={props.value} onChange={({ currentTarget }) => props.onPick(currentTarget.value)}>
        {props.options.map((option) => (
          <option key={option} value={option}>
            {props.labels?.get(option) ?? option}
          </option>
        ))}
      </select>
    </div>
  );
}

/** It waits for typing to pause, so that the file is never for other figures than the page's. */
export function Download({
  name,
  text,
  isTyping,
}: {
  name: string;
  text: () => string;
  isTyping: boolean;
}): JSX.Element {
  const isPending = useContext(InputPending) || isTyping;
  const save = (): void => {
    const href = URL.createObjectURL(new Blob([text()], { type: 'text/plain' }));
    Object.assign(document.createElement('a'), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  return (
    <button type="button" disabled={isPending} onClick={save}>
      Download {name}
    </button>
  );
}

/** Each line break is a text of its own, since one inside a text is escaped. */
export const Lines = ({ lines }: { lines: string[] }): ComponentChildren =>
  lines.flatMap((line) => ['\n', line]).slice(1);

export function Figures({ figures }: { figures: [title: string, value: string][] }): JSX.Element {
  return (
    <dl class="figures">
      {figures.map(([title, value]) => (
        <div key={title}>
          <dt>{title}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

const MOST_IN_A_LINE = 24;

/** A long list opens on request, and only then is written out. */
export function PartitionList({ lists }: { lists: [topic: string, numbers: number[]][] }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const total = lists.reduce((sum, [, numbers]) => sum + numbers.length, 0);
  if (total <= MOST_IN_A_LINE) return <>{partitionList(lists)}</>;
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        {plural(total, 'partition')} of {plural(lists.length, 'topic')}
      </summary>
      {isOpen && <div class="list">{partitionList(lists, Infinity, Infinity).replaceAll(',', ', ')}</div>}
    </details>
  );
}
