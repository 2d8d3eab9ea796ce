import { axisBottom, axisLeft } from 'd3-axis';
import { scaleLinear, scaleUtc } from 'd3-scale';
import type { JSX } from 'preact';
import { formatClock } from '../text/duration.ts';
import { Axis, COMPACT, DASHES, LineKey, useWidth } from './chart.tsx';

const [HEIGHT, LEFT, RIGHT, TOP] = [150, 46, 28, 8];

/** A longer chart has its ticks on whole minutes. */
const SECONDS_SHOWN_MS = 600_000;

export interface Line {
  name: string;
  xs: number[];
  ys: number[];
}

interface Props {
  title: string;
  lines: Line[];
  /** The horizontal values are counts, each with a dot. Otherwise they are times from the start. */
  counts?: string;
  /** The times are moments, shown as the time of day in UTC. */
  isDated?: boolean;
  /** A moment to draw a line at. */
  onset?: number | undefined;
  /** Places on the horizontal axis to point out. */
  marks?: { x: number; title: string }[];
}

export function LineChart({ title, lines, counts, isDated, onset, marks = [] }: Props): JSX.Element {
  const [box, width] = useWidth();
  const xs = lines.flatMap((line) => line.xs);
  const margin = counts ? 0.3 : 0;
  const x = scaleLinear([Math.min(...xs) - margin, Math.max(...xs) + margin], [LEFT, width - RIGHT]);
  const y = scaleLinear([0, Math.max(1, ...lines.flatMap(({ ys }) => ys))], [HEIGHT, TOP]).nice(4);
  const [from, to] = x.domain();
  const clock = axisBottom<Date>(scaleUtc(x.domain(), x.range()))
    .ticks(Math.max(2, Math.min(width / 110, (to - from) / 1000)))
    .tickFormat((time) =>
      isDated ? time.toISOString().slice(11, to - from > SECONDS_SHOWN_MS ? 16 : 19) : formatClock(time.getTime()),
    );
  return (
    <section ref={box} class="chart">
      <h3>{title}</h3>
      <svg width={width} height={HEIGHT + (counts ? 40 : 24)} role="img" aria-label={title}>
        {marks.map((mark) => (
          <rect key={mark.x} class="rebalance" x={x(mark.x) - 4} width={8} y={TOP} height={HEIGHT - TOP}>
            <title>{mark.title}</title>
          </rect>
        ))}
        {onset !== undefined && onset >= from && (
          <line class="onset" x1={x(onset)} x2={x(onset)} y1={TOP} y2={HEIGHT} />
        )}
        {lines.map(({ name, xs: own, ys }, rank) => (
          <g key={name} class={`colour-${rank}`}>
            <path
              class="member-line"
              stroke-dasharray={DASHES[rank - 1]}
              d={ys.map((value, at) => `${at ? 'L' : 'M'}${x(own[at])} ${y(value)}`).join('')}
            />
            {counts && ys.map((value, at) => <circle key={own[at]} class="dot" cx={x(own[at])} cy={y(value)} r={4} />)}
          </g>
        ))}
        <Axis
          axis={axisLeft(y)
            .ticks(Math.min(4, y.domain()[1]))
            .tickFormat((value) => COMPACT.format(Number(value)))}
          x={LEFT}
        />
        {counts ? (
          <Axis
            axis={axisBottom(x)
              .tickValues([...new Set(xs)])
              .tickFormat(String)}
            y={HEIGHT}
          />
        ) : (
          <Axis axis={clock} y={HEIGHT} />
        )}
        {counts && (
          <text class="caption" x={(LEFT + width - RIGHT) / 2} y={HEIGHT + 34} text-anchor="middle">
            {counts}
          </text>
        )}
      </svg>
      {lines.length > 1 && (
        <ul class="legend">
          {lines.map(({ name }, rank) => (
            <LineKey key={name} name={name} colour={rank} dashes={DASHES[rank - 1]} />
          ))}
        </ul>
      )}
    </section>
  );
}
