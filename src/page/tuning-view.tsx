import type { JSX } from 'preact';
import { answerOf, beforeAndAfter, DRILL, DRILL_FIGURES, drillRows, questionIn, sizeTitle } from '../report/tuning.ts';
import { percent } from '../text/words.ts';
import type { Tuning } from '../tune/tune.ts';
import { Findings } from './findings.tsx';
import { LineChart } from './line-chart.tsx';
import { Lines, Table } from './parts.tsx';

export function TuningView({ tuning }: { tuning: Tuning }): JSX.Element {
  const { lines, sizes, findings, headroom, members } = tuning;
  const runs = beforeAndAfter(tuning);
  const xs = sizes.map((each) => each.members);
  return (
    <div id="result" aria-busy={false}>
      <p>{questionIn(tuning)}</p>
      <h2>{answerOf(tuning)}</h2>
      {lines.length > 0 && (
        <pre>
          <Lines lines={lines} />
        </pre>
      )}
      <Findings findings={findings} whenNone="" />
      {runs.length > 0 && (
        <>
          <h2>At today's traffic, {DRILL}</h2>
          <div class="columns">
            <Table
              name="Before and after"
              titles={['Figure', ...runs.map(([title]) => `${title}>`)]}
              rows={drillRows(runs.map(([, run]) => run))}
              cells={(row) => row}
            />
            <LineChart
              title="Lag, in records"
              lines={runs.map(([name, { run }]) => ({ name, xs: run.lag.atMs, ys: run.lag.total }))}
            />
          </div>
        </>
      )}
      {sizes.length > 0 && (
        <>
          <h2>The same with {percent(headroom)} more traffic, by number of members</h2>
          <LineChart
            title="Lag, in records"
            counts="members"
            marks={[{ x: Number(members), title: 'The answer' }]}
            lines={[
              { name: 'at its peak', xs, ys: sizes.map(({ run }) => run.totals.peakLag) },
              { name: 'at the end', xs, ys: sizes.map(({ run }) => Number(run.lag.total.at(-1))) },
            ]}
          />
          <Table
            name="Sizes"
            titles={['Size', ...DRILL_FIGURES.map(([title]) => `${title}>`)]}
            rows={sizes}
            cells={(each) => [sizeTitle(each, tuning), ...DRILL_FIGURES.map(([, show]) => show(each))]}
          />
        </>
      )}
    </div>
  );
}
