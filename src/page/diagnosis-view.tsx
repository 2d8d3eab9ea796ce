import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Diagnosis, GroupDiagnosis } from '../diagnose/doctor/doctor.ts';
import type { WindowFigures } from '../diagnose/doctor/figures.ts';
import { tellCause } from '../group/rebalance.ts';
import { basisOf, FLOW_TITLES, flowCells, groupTitle } from '../report/flow.ts';
import { matching } from '../report/search.ts';
import { LoggedRebalances } from './explanation-view.tsx';
import { HeatMap } from './heat-map.tsx';
import { LineChart } from './line-chart.tsx';
import { Figures, Findings, Search, Table } from './parts.tsx';

/** Commits come in steps, so a rate is taken over this part of the window. */
const SMOOTHED_PART = 1 / 5;

function Status({ of: { status, findings } }: { of: GroupDiagnosis }): JSX.Element {
  const worst = findings[0]?.severity ?? 'info';
  return (
    <span class={`pill ${worst === 'info' && (status === 'ok' || status === 'catching-up') ? 'sound' : worst}`}>
      {status}
    </span>
  );
}

function WindowCharts({ window: { series, rebalances, at } }: { window: WindowFigures }): JSX.Element {
  const { atMs } = series;
  const span = Math.max(1, Math.round(atMs.length * SMOOTHED_PART));
  const ratesOf = (totals: number[]): number[] =>
    totals.map((_, look) => {
      const from = Math.max(0, Math.min(look - (span >> 1), totals.length - 1 - span));
      return (1000 * (totals[from + span] - totals[from])) / (atMs[from + span] - atMs[from]);
    });
  const marks = rebalances.map((each) => ({
    x: Date.parse(each.at) - Date.parse(at),
    title: `A rebalance: ${tellCause(each.cause, each.member)}`,
  }));
  return (
    <>
      <div class="columns">
        <LineChart title="Lag, in records" lines={[{ name: 'lag', xs: atMs, ys: series.lag }]} marks={marks} />
        <LineChart
          title="Records a second"
          lines={[
            { name: 'in', xs: atMs, ys: ratesOf(series.produced) },
            { name: 'committed', xs: atMs, ys: ratesOf(series.committed) },
          ]}
          marks={marks}
        />
      </div>
      <p class="muted">
        From {at.slice(0, 19).replace('T', ' ')} UTC.{marks.length > 0 && ' A band marks a rebalance.'}
      </p>
    </>
  );
}

function GroupSection({ diagnosis }: { diagnosis: GroupDiagnosis }): JSX.Element {
  const { findings, window, rebalances } = diagnosis;
  const cells = flowCells(window);
  return (
    <>
      <h2>
        {groupTitle(diagnosis)} <Status of={diagnosis} />
      </h2>
      <p class="muted">{basisOf(diagnosis)}</p>
      <Findings findings={findings} whenNone="Nothing to change." />
      {window && (
        <>
          <Figures figures={FLOW_TITLES.map((title, at) => [title.slice(0, -1), cells[at]])} />
          <WindowCharts window={window} />
          <HeatMap window={window} />
        </>
      )}
      {rebalances.length > 0 && (
        <>
          <h2>Rebalances in the logs</h2>
          <LoggedRebalances rebalances={rebalances} />
        </>
      )}
    </>
  );
}

export function DiagnosisView({ diagnosis: { groups, findings } }: { diagnosis: Diagnosis }): JSX.Element {
  const [picked, pick] = useState<string | null>();
  const [query, setQuery] = useState('');
  const found = matching(groups, query, (each) => `${each.group} ${each.status}`);
  const shown = groups.find(({ group }) => group === picked) ?? groups.at(0);
  const link = (each: GroupDiagnosis): JSX.Element => (
    <button type="button" class="link" aria-pressed={each === shown} onClick={() => pick(each.group)}>
      {groupTitle(each)}
    </button>
  );
  return (
    <>
      {groups.length > 1 && (
        <div class="overview">
          <div class="controls">
            <Search label="Find a group or a status" value={query} onInput={setQuery} found={found.length} />
          </div>
          <Table
            name="Groups"
            titles={['Group', 'Status', ...FLOW_TITLES]}
            rows={found}
            cells={(each) => [link(each), <Status key="status" of={each} />, ...flowCells(each.window)]}
          />
        </div>
      )}
      {(findings.length > 0 || !shown) && (
        <Findings findings={findings} whenNone="No group to judge, and nothing to change in what was read." />
      )}
      {shown && <GroupSection key={shown.group} diagnosis={shown} />}
    </>
  );
}
