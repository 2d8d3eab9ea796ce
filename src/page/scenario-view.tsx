import type { ComponentChildren, JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Finding, Offer } from '../advice/finding.ts';
import type { ScenarioContent } from '../report/html/content.ts';
import { RUN_FIGURES } from '../report/totals.ts';
import { editsFor } from '../scenario/edits.ts';
import { ChangeList, LeftOut } from './changes/change-list.tsx';
import { changeableScenario, withAdvice } from './changes/scenario-changes.ts';
import { useChanges } from './changes/use-changes.ts';
import { type ScenarioResult, scenarioTask } from './compute.ts';
import { Download, Pending, Table } from './parts.tsx';
import { RunView } from './run-view.tsx';
import { ScenarioControls } from './scenario-controls.tsx';
import { useResult } from './use-result.ts';

const titleOf = ({ set }: Offer): string =>
  set
    ? `Set ${Object.entries(set)
        .map(([key, value]) => `${key} to ${String(value).split('.').at(-1)}`)
        .join(' and ')} for all`
    : 'Make all members static';

export function ScenarioView({ content }: { content: ScenarioContent }): JSX.Element {
  const changed = useChanges(
    content.kind,
    useMemo(() => changeableScenario(content), [content]),
  );
  const { changes, change, listed, value: file, isTyping } = changed;
  const task = useMemo(() => scenarioTask(content, changed), [content, listed]);
  const outcome = useResult<ScenarioResult>(task);
  const { run, sideBySide } = outcome.result ?? {};
  const controls = ({ remedies }: Finding): ComponentChildren =>
    !content.recorded &&
    remedies
      .filter((offer) => editsFor(offer, file).length > 0)
      .map((offer) => (
        <button key={offer.text} type="button" onClick={() => change(withAdvice(changes, offer, file))}>
          {titleOf(offer)}
        </button>
      ));
  return (
    <>
      {content.recorded ? (
        <p class="muted">
          This run used a custom assignor. Its code is not in this page, so the run cannot be repeated here.{' '}
          {!content.source && <Download {...changed.download} isTyping={false} />}
        </p>
      ) : (
        <ScenarioControls changed={changed} actions={<Download {...changed.download} isTyping={isTyping} />} />
      )}
      <ChangeList changed={changed} />
      <Pending outcome={outcome} isTyping={isTyping}>
        {sideBySide && <LeftOut made={content.sideBySide} shown={sideBySide} />}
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
