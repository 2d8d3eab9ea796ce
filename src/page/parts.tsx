import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Finding } from '../advice/finding.ts';
import { count } from '../text/words.ts';
import type { Progress } from './use-result.ts';

const SIGNS = { error: '✕', warning: '▲', info: '●' };
const ROWS_AT_A_TIME = 50;

export function Findings({ findings, whenNone }: { findings: Finding[]; whenNone: string }): JSX.Element {
  if (findings.length === 0) return <p class="muted">{whenNone}</p>;
  return (
    <ul class="findings">
      {findings.slice(0, ROWS_AT_A_TIME).map(({ code, severity, message, fix, evidence }) => (
        <li key={message} class={severity}>
          <b>
            {SIGNS[severity]} {severity}
          </b>{' '}
          <code>{code}</code>
          <p>{message}</p>
          <p>
            <b>Fix:</b> {fix}
          </p>
          {evidence && <p class="muted">See {evidence.map(({ file, line }) => `${file}:${line}`).join(', ')}</p>}
        </li>
      ))}
    </ul>
  );
}

/** A title that ends with `>` aligns its column to the right. Long tables grow on request. */
export function Table<Row>(props: {
  name: string;
  titles: string[];
  rows: Row[];
  cells: (row: Row) => ComponentChildren[];
}): JSX.Element {
  const { name, titles, rows, cells } = props;
  const [shown, setShown] = useState(ROWS_AT_A_TIME);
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
            <tr key={index}>
              {cells(row).map((cell, column) => (
                <td key={titles[column]} class={align(column)}>
                  {cell}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > shown && (
        <button type="button" onClick={() => setShown(4 * shown)}>
          Show more of {count(rows.length)}
        </button>
      )}
    </div>
  );
}

/** Shows a result, dimmed while the next one is on its way or after a change that does not work. */
export function Pending({
  outcome,
  children,
}: {
  outcome: Progress<unknown>;
  children: ComponentChildren;
}): JSX.Element {
  const { error, busy } = outcome;
  return (
    <>
      {error && (
        <p class="fault" role="alert">
          {error}
        </p>
      )}
      <p class="status" role="status">
        {busy ? 'Working…' : ''}
      </p>
      <div id="result" class={busy || error ? 'stale' : undefined} aria-busy={busy}>
        {children}
      </div>
    </>
  );
}

export function Search({
  label,
  value,
  onInput,
}: {
  label: string;
  value: string;
  onInput: (text: string) => void;
}): JSX.Element {
  return (
    <label>
      {label}
      <input type="search" value={value} onInput={({ currentTarget }) => onInput(currentTarget.value)} />
    </label>
  );
}
