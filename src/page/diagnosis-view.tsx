import { type ComponentChildren, Fragment, type JSX } from 'preact';
import { useState } from 'preact/hooks';
import { type Diagnosis, type GroupDiagnosis, isAbandoned } from '../diagnose/doctor/doctor.ts';
import type { WindowFigures } from '../diagnose/doctor/figures.ts';
import { describeCause } from '../group/rebalance.ts';
import {
  basisOf,
  FLOW_TITLES,
  flowCells,
  type GroupName,
  gravestCodeOf,
  groupCell,
  groupTitle,
  labelsOf,
  namingCluster,
  onsetOf,
  timeOf,
} from '../report/flow.ts';
import { matching } from '../report/search.ts';
import { plural } from '../text/words.ts';
import { LoggedRebalances } from './explanation-view.tsx';
import { Findings } from './findings.tsx';
import { HeatMap } from './heat-map.tsx';
import { LineChart } from './line-chart.tsx';
import { Figures, Search, Table } from './parts.tsx';

/** Commits come in steps, so a rate is taken over at least two of the default intervals. */
const SMOOTHED_MS = 10_000;

function Status({ of: { status, findings } }: { of: GroupDiagnosis }): JSX.Element {
  const worst = findings[0]?.severity ?? 'info';
  return (
    <span class={`pill ${worst === 'info' && (status === 'ok' || status === 'catching-up') ? 'sound' : worst}`}>
      {status}
    </span>
  );
}

function Labels({ of }: { of: GroupDiagnosis }): JSX.Element {
  return (
    <>
      {labelsOf(of).map((label) => (
        <Fragment key={label}>
          {' '}
          <span class="tag">{label}</span>
        </Fragment>
      ))}
    </>
  );
}

function WindowCharts({
  window: { series, rebalances, at, lag },
  onset,
}: {
  window: WindowFigures;
  onset: string | undefined;
}): JSX.Element {
  const startMs = Date.parse(at);
  const xs = series.atMs.map((ms) => startMs + ms);
  const stepMs = (xs[xs.length - 1] - startMs) / (xs.length - 1);
  const span = Math.max(1, Math.min(xs.length - 1, Math.round(SMOOTHED_MS / stepMs)));
  const ratesOf = (totals: number[]): number[] =>
    totals.map((_, step) => {
      const from = Math.max(0, Math.min(step - (span >> 1), totals.length - 1 - span));
      return Math.max(0, (1000 * (totals[from + span] - totals[from])) / (xs[from + span] - xs[from]) || 0);
    });
  const marks = rebalances.map((each) => ({
    x: Date.parse(each.at),
    title: `A rebalance: ${describeCause(each.cause, each.member)}`,
  }));
  const shared = { marks, isDated: true, onset: onset === undefined ? undefined : Date.parse(onset) };
  return (
    <>
      <div class="columns">
        <LineChart
          title={`Lag, in records${lag === null ? ', where it is known' : ''}`}
          lines={[{ name: 'lag', xs, ys: series.lag }]}
          {...shared}
        />
        <LineChart
          title="Records a second"
          lines={[
            { name: 'in', xs, ys: ratesOf(series.produced) },
            { name: 'committed', xs, ys: ratesOf(series.committed) },
          ]}
          {...shared}
        />
        <LineChart title="Members" lines={[{ name: 'members', xs, ys: series.members }]} {...shared} />
      </div>
      <p class="muted">
        From {timeOf(at, undefined)}.{marks.length > 0 && ' A band marks a rebalance.'}
        {onset &&
          ` The trouble began at ${timeOf(onset, at)}${Date.parse(onset) < startMs ? '' : ', where the dashed line is'}.`}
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
      <p class="muted">
        {basisOf(diagnosis)}
        <Labels of={diagnosis} />
      </p>
      <Findings findings={findings} whenNone="Nothing to change." />
      {window && (
        <>
          <Figures figures={FLOW_TITLES.map((title, at) => [title.slice(0, -1), cells[at]])} />
          <WindowCharts window={window} onset={onsetOf(diagnosis)} />
          <HeatMap window={window} findings={findings} />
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

const namesOf = (each: GroupDiagnosis): string[] => [
  each.group ?? '',
  each.cluster ?? '',
  ...labelsOf(each),
  ...Object.values(each.labels ?? {}),
  each.status,
  ...each.findings.map(({ code }) => code),
];

const keyOf = ({ cluster, group }: GroupName): string => JSON.stringify([cluster, group]);

interface Props {
  diagnosis: Diagnosis;
  shown: GroupDiagnosis | undefined;
  onChoose: (group: GroupName, by: 'click' | 'search') => void;
  /** Stands in the place of a chosen group that is not among the groups. */
  absence?: ComponentChildren;
  /** Changes when the reader goes to a group, which shows it also after a search that found nothing. */
  visit: unknown;
}

/** Only the reader changes the group that is shown. New data never does, whatever it does to the search's matches. */
export function GroupsView({ diagnosis: { groups, findings }, shown, onChoose, absence, visit }: Props): JSX.Element {
  const [{ query, failedOn }, setSearch] = useState<{ query: string; failedOn?: { visit: unknown } }>({ query: '' });
  const isSearching = query.trim() !== '';
  const found = isSearching ? matching(groups, query, namesOf) : groups.filter((each) => !isAbandoned(each));
  const abandoned = isSearching ? 0 : groups.length - found.length;
  const isHidden = failedOn !== undefined && failedOn.visit === visit;
  const find = (typed: string): void => {
    const isBlank = typed.trim() === '';
    const matches = isBlank ? [] : matching(groups, typed, namesOf);
    setSearch(isBlank || matches.length > 0 ? { query: typed } : { query: typed, failedOn: { visit } });
    if (matches.length > 0 && !(shown && matches.includes(shown))) onChoose(matches[0], 'search');
  };
  const link = (each: GroupDiagnosis): JSX.Element => (
    <div class="long">
      <button
        type="button"
        class="link"
        aria-label={groupTitle(each)}
        aria-pressed={each === shown && !isHidden}
        onClick={() => onChoose(each, 'click')}
      >
        {groupCell(each)}
      </button>
      {each.cluster !== undefined && <span> in {each.cluster}</span>}
      <Labels of={each} />
    </div>
  );
  const hasClusters = groups.some(({ cluster }) => cluster !== undefined);
  return (
    <>
      {(isSearching || groups.some((each) => each !== shown)) && (
        <div class="overview">
          <div class="controls">
            <Search
              label={`Find a group, ${hasClusters ? 'a cluster, a label, ' : ''}a status or a finding`}
              value={query}
              onInput={find}
              found={found.length}
            />
          </div>
          <Table
            name="Groups"
            titles={['Group', 'Status', 'Finding', ...FLOW_TITLES]}
            rows={found}
            keyOf={keyOf}
            cells={(each) => [
              link(each),
              <Status key="status" of={each} />,
              gravestCodeOf(each),
              ...flowCells(each.window),
            ]}
          />
          {abandoned > 0 && (
            <button type="button" class="link" onClick={() => find('abandoned-group')}>
              Show {plural(abandoned, 'abandoned group')}
            </button>
          )}
        </div>
      )}
      {(findings.length > 0 || groups.length === 0) && (
        <Findings
          findings={findings.map(namingCluster)}
          whenNone="No consumer group was found, and nothing that was read needs changing."
        />
      )}
      {!isHidden && (shown ? <GroupSection key={keyOf(shown)} diagnosis={shown} /> : absence)}
    </>
  );
}

/** For a saved page and the playground, whose address is not theirs to change. */
export function DiagnosisView({ diagnosis }: { diagnosis: Diagnosis }): JSX.Element {
  const [chosen, choose] = useState<{ key: string }>();
  const shown = diagnosis.groups.find((each) => keyOf(each) === chosen?.key) ?? diagnosis.groups.at(0);
  return (
    <GroupsView diagnosis={diagnosis} shown={shown} visit={chosen} onChoose={(name) => choose({ key: keyOf(name) })} />
  );
}
