import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { tellCause } from '../group/rebalance.ts';
import { partitionList } from '../report/headline.ts';
import type { ScenarioContent } from '../report/html/content.ts';
import type { Lane, RecordedRun } from '../report/lanes.ts';
import { RUN_FIGURES } from '../report/totals.ts';
import { perTopic } from '../simulator/leader.ts';
import { formatClock, formatDuration } from '../text/duration.ts';
import { count, plural } from '../text/words.ts';
import { Findings, Pending, Search, Table } from './parts.tsx';
import { ScenarioControls } from './scenario-controls.tsx';
import { STATE_NAMES, TimelineChart } from './timeline-chart.tsx';
import { useResult } from './use-result.ts';
import type { ViewProps } from './view-props.ts';

const MOST_LANES = 16;
const MOST_TOPICS = 6;

export function ScenarioView(props: ViewProps<ScenarioContent>): JSX.Element {
  const outcome = useResult(props.task);
  const { sideBySide } = props.task;
  return (
    <>
      <ScenarioControls {...props} />
      {sideBySide && (
        <Table
          name="Strategies side by side"
          titles={['Strategy', ...RUN_FIGURES.map(([title]) => `${title}>`)]}
          rows={sideBySide}
          cells={([strategy, run]) => [strategy, ...RUN_FIGURES.map(([, show]) => show(run))]}
        />
      )}
      <Pending outcome={outcome}>{outcome.result && <RunView run={outcome.result} />}</Pending>
    </>
  );
}

/** In a large group, the members that something happened to. */
function pickLanes(run: RecordedRun, filter: string): { shown: Lane[]; hidden: number } {
  const matching = run.lanes.filter(({ member }) => member.includes(filter));
  const culprits = new Set(run.rebalances.slice(1).map(({ member }) => member));
  const interest = (lane: Lane): number =>
    2 * lane.failedCommitsMs.length + (culprits.has(lane.member) ? 2 : 0) + Math.sign(lane.duplicates.length);
  const shown =
    matching.length > MOST_LANES ? matching.sort((a, b) => interest(b) - interest(a)).slice(0, MOST_LANES) : matching;
  return { shown, hidden: matching.length - shown.length };
}

function RunView({ run }: { run: RecordedRun }): JSX.Element {
  const [picked, pick] = useState(Infinity);
  const [filter, setFilter] = useState('');
  const { shown, hidden } = useMemo(() => pickLanes(run, filter), [run, filter]);
  const momentMs = Math.min(picked, run.durationMs);
  const jump = (atMs: number): JSX.Element => (
    <button type="button" class="link" onClick={() => pick(atMs)}>
      {formatClock(atMs)}
    </button>
  );
  const holdings = ({ member, stretches }: Lane): string[] => {
    const { state, load, holds } = stretches.findLast(({ fromMs }) => fromMs <= momentMs) ?? { state: 'down', load: 0 };
    const list = holds && partitionList(Object.entries(perTopic(holds.map((at) => run.partitions[at]))), MOST_TOPICS);
    return [member, STATE_NAMES[state], count(load), list ?? ''];
  };

  return (
    <>
      <dl class="figures">
        {RUN_FIGURES.map(([title, show]) => (
          <div key={title}>
            <dt>{title}</dt>
            <dd>{show(run)}</dd>
          </div>
        ))}
      </dl>
      {run.lanes.length > MOST_LANES && (
        <div class="controls">
          <Search label="Find members" value={filter} onInput={setFilter} />
          {hidden > 0 && <span class="muted">{plural(hidden, 'quieter member')} not shown.</span>}
        </div>
      )}
      <TimelineChart run={run} lanes={shown} momentMs={momentMs} onPick={pick} />
      <div class="columns">
        <section>
          <h2>Who owned what at {formatClock(momentMs)}</h2>
          <label class="wide">
            Pick a moment, here or in the chart
            <input
              type="range"
              min={0}
              max={run.durationMs}
              step={run.durationMs >= 60_000 ? 1000 : 100}
              value={momentMs}
              aria-valuetext={formatClock(momentMs)}
              onInput={({ currentTarget }) => pick(currentTarget.valueAsNumber)}
            />
          </label>
          <Table name="Owners" titles={['Member', 'State', 'Load>', 'Partitions']} rows={shown} cells={holdings} />
        </section>
        <section>
          <h2>What to change</h2>
          <Findings findings={run.findings} whenNone="Nothing to change." />
        </section>
        <section>
          <h2>Rebalances</h2>
          <Table
            name="Rebalances"
            titles={['At', 'Cause', 'Why', 'Took>', 'Reassigned>']}
            rows={run.rebalances}
            cells={({ startMs, endMs, cause, member, reassigned }) => [
              jump(startMs),
              <code key="cause">{cause}</code>,
              tellCause(cause, member),
              formatDuration(endMs - startMs),
              count(reassigned),
            ]}
          />
        </section>
        <section>
          <h2>What happened</h2>
          <Table
            name="Events"
            titles={['At', 'Event']}
            rows={run.timeline}
            cells={({ atMs, text }) => [jump(atMs), text]}
          />
        </section>
      </div>
    </>
  );
}
