import type { ComponentChildren, JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Finding, Offer } from '../advice/finding.ts';
import { keyInAnyClient } from '../profiles/settings.ts';
import type { ScenarioContent } from '../report/html/content.ts';
import { RUN_FIGURES } from '../report/totals.ts';
import { applyEdit, editsFor } from '../scenario/edits.ts';
import { planScenario } from '../scenario/plan-scenario.ts';
import type { Scenario } from '../scenario/scenario.ts';
import { writeYaml } from '../sources/yaml.ts';
import type { ScenarioResult, Task } from './compute.ts';
import { Download, Pending, Table, UndoAll } from './parts.tsx';
import { RunView } from './run-view.tsx';
import { type FieldEdit, ScenarioControls } from './scenario-controls.tsx';
import { useChanges } from './use-changes.ts';
import { useResult } from './use-result.ts';

interface Props {
  content: ScenarioContent;
  /** In place of its own download. */
  actions?: ComponentChildren;
  onApplied?: (file: Scenario) => void;
}

const titleOf = ({ set }: Offer): string =>
  set
    ? `Set ${Object.entries(set)
        .map(([key, value]) => `${key} to ${String(value).split('.').at(-1)}`)
        .join(' and ')} for all`
    : 'Make all members static';

export function ScenarioView({ content, actions, onApplied }: Props): JSX.Element {
  const none = useMemo((): FieldEdit[] => [], [content]);
  const apply = (edits: FieldEdit[]): Scenario => {
    const file = edits.reduce(applyEdit, content.file);
    if (edits.length > 0) planScenario(file);
    return file;
  };
  const {
    changes: edits,
    change,
    applied,
    value,
    lastGood: file,
    error,
    isTyping,
  } = useChanges(none, apply, onApplied);
  const task = useMemo(
    (): Task | undefined =>
      value && { ...content, file: value, isStale: applied.some((edit) => !('strategy' in edit)) },
    [applied],
  );
  const outcome = useResult<ScenarioResult>(task);
  const { run, sideBySide } = outcome.result ?? {};
  const take = (offer: Offer): void => {
    const keys = Object.keys(offer.set ?? {}).map(keyInAnyClient);
    const isReplaced = (edit: FieldEdit): boolean =>
      'set' in edit &&
      edit.field !== undefined &&
      Object.keys(edit.set ?? {}).some((name) => keys.includes(keyInAnyClient(name)));
    change([...edits.filter((edit) => !isReplaced(edit)), ...editsFor(offer, file)]);
  };
  const controls = ({ remedies }: Finding): ComponentChildren =>
    !content.recorded &&
    remedies
      .filter((offer) => editsFor(offer, file).length > 0)
      .map((offer) => (
        <button key={offer.text} type="button" onClick={() => take(offer)}>
          {titleOf(offer)}
        </button>
      ));
  return (
    <>
      {content.recorded ? (
        <p class="muted">
          This run used a custom assignor. Its code is not in this page, so the run cannot be repeated here.
        </p>
      ) : (
        <ScenarioControls
          file={file}
          edits={edits}
          onChange={change}
          actions={
            <>
              <UndoAll onClick={edits !== none && (() => change(none))} />
              {actions ?? <Download name="scenario.yaml" text={() => writeYaml(file, 2)} />}
            </>
          }
        />
      )}
      <Pending outcome={{ ...outcome, error: error ?? outcome.error }} isTyping={isTyping}>
        {sideBySide && (
          <Table
            name="Strategies side by side"
            titles={['Strategy', ...RUN_FIGURES.map(([title]) => `${title}>`)]}
            rows={sideBySide}
            cells={([strategy, each]) => [strategy, ...RUN_FIGURES.map(([, show]) => show(each))]}
          />
        )}
        {run && <RunView run={run} controls={controls} />}
      </Pending>
    </>
  );
}
