import { axisBottom } from 'd3-axis';
import { scaleUtc } from 'd3-scale';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ExplainedRebalance, Explanation } from '../diagnose/logs/explain.ts';
import { loggedTimeOf, NO_ZONE } from '../report/flow.ts';
import { matching } from '../report/search.ts';
import { count, listSome, plural } from '../text/words.ts';
import { Axis, thinOut, useWidth } from './chart.tsx';
import { EvidenceLine, Findings } from './findings.tsx';
import { Search, Table } from './parts.tsx';

const ROW = 38;
const MARGIN = 24;

/** A row per cause, with a mark for each rebalance. */
function CauseChart({ rebalances }: { rebalances: ExplainedRebalance[] }): JSX.Element {
  const [box, width] = useWidth();
  const dated = rebalances.flatMap(({ at, cause }) => (at ? [{ atMs: Date.parse(at), cause }] : []));
  const causes = [...new Set(dated.map(({ cause }) => cause))];
  const x = scaleUtc([(dated.at(0)?.atMs ?? 0) - 1000, (dated.at(-1)?.atMs ?? 0) + 1000], [MARGIN, width - MARGIN]);
  const clock = axisBottom<Date>(x).ticks(Math.max(2, width / 130));
  const withinADay = Number(x.domain()[1]) - Number(x.domain()[0]) < 86_400_000;
  return (
    <div ref={box} class="chart">
      {dated.length > 0 && (
        <svg width={width} height={causes.length * ROW + 30} role="img" aria-label="Rebalances over time, by cause">
          {causes.map((cause, row) => (
            <g key={cause} transform={`translate(0 ${row * ROW})`}>
              <text class="caption" x={MARGIN} y={14}>
                {cause}
              </text>
              <line class="rule" x1={MARGIN} x2={width - MARGIN} y1={26} y2={26} />
              {thinOut(
                dated.filter((each) => each.cause === cause),
                ({ atMs }) => x(atMs),
                3,
              ).map(({ atMs }) => (
                <circle key={atMs} class="dot" cx={x(atMs)} cy={26} r={5} />
              ))}
            </g>
          ))}
          <Axis
            axis={clock.tickFormat((time) =>
              time
                .toISOString()
                .slice(...(withinADay ? [11, 19] : [5, 16]))
                .replace('T', ' '),
            )}
            y={causes.length * ROW + 4}
          />
        </svg>
      )}
    </div>
  );
}

export function LoggedRebalances({
  rebalances,
  counts,
}: Pick<Explanation, 'rebalances'> & Partial<Explanation>): JSX.Element {
  const [query, setQuery] = useState('');
  // Both tables are searched as one, so that a name which is exact in either counts as exact in both.
  const found = new Set(
    matching([...rebalances, ...(counts ?? [])], query, ({ group, member, cause }) => [
      group ?? '',
      member ?? '',
      cause,
    ]),
  );
  const shown = rebalances.filter((each) => found.has(each));
  const hasWitnesses = rebalances.some(({ witnesses }) => witnesses.length > 0);
  return (
    <>
      <div class="controls">
        <Search label="Find a group, member or cause" value={query} onInput={setQuery} found={found.size} />
      </div>
      <CauseChart rebalances={shown} />
      {counts && (
        <>
          <h2>Causes</h2>
          <Table
            name="Causes"
            titles={['Group', 'Cause', 'Caused by', 'Times>']}
            rows={counts.filter((each) => found.has(each))}
            cells={(each) => [
              each.group ?? '?',
              <code key="cause">{each.cause}</code>,
              each.member ?? '?',
              count(each.count),
            ]}
          />
          <h2>Each rebalance</h2>
        </>
      )}
      {shown.some(({ at, hasZone }) => at && !hasZone) && <p>{NO_ZONE}</p>}
      <Table
        name="Rebalances"
        titles={['At', 'Group', 'Cause', 'Caused by', ...(hasWitnesses ? ['Only seen by'] : []), 'Evidence']}
        rows={shown}
        cells={(each) => [
          <code key="at">{loggedTimeOf(each)}</code>,
          each.group ?? '?',
          <code key="cause">{each.cause}</code>,
          <code key="member">{each.member ?? '?'}</code>,
          ...(hasWitnesses ? [listSome(each.witnesses, 3)] : []),
          <EvidenceLine key="evidence" {...each.evidence[0]} />,
        ]}
      />
    </>
  );
}

export function ExplanationView({
  explanation: { rebalances, counts, findings, lines },
}: {
  explanation: Explanation;
}): JSX.Element {
  return (
    <div id="result" aria-busy={false}>
      <h2>
        {plural(rebalances.length, 'rebalance')} in {plural(lines, 'line')}
      </h2>
      <Findings findings={findings} whenNone="The logs show none of the problems that kafka-rebalance recognises." />
      {rebalances.length > 0 && <LoggedRebalances rebalances={rebalances} counts={counts} />}
    </div>
  );
}
