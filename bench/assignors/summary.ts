import { atMost, figure, markdownTable, type Section, type Target } from '../section.ts';
import { compareQuality } from './quality.ts';
import type { Row, Showing } from './run.ts';
import { TIME_LIMIT_MS } from './worker.ts';

type Call = 'leadMs' | 'assignMs';
const RIVALS = ['java', 'franz-go'];

const label = (row: Row): string => `${row.shape}, ${row.state}`;
const geometricMean = (values: number[]): number =>
  Math.exp(values.reduce((sum, each) => sum + Math.log(each), 0) / values.length);

/** How many times faster we are than the fastest of `peers`. One that was stopped counts as the time limit. */
function speedUp(row: Row, call: Call, peers: string[]): number {
  return Math.min(...peers.map((peer) => row.showings[peer][call] ?? TIME_LIMIT_MS)) / Number(row.showings.ours[call]);
}

function showQuality({ quality, fault }: Showing): string {
  if (!quality) return fault ?? '';
  return `${quality.min}–${quality.max} / ${quality.moved}${quality.local === undefined ? '' : ` / ${quality.local}`}`;
}

export function summarize(rows: Row[]): Section {
  const names = Object.keys(rows[0].showings);
  const rivals = RIVALS.filter((name) => names.includes(name));
  const timeTable = (call: Call): string =>
    markdownTable(
      ['Group', ...names, 'Speed-up'],
      rows.map((row) => [
        label(row),
        ...Object.values(row.showings).map((each) =>
          each[call] === undefined ? (each.fault ?? '') : figure(each[call]),
        ),
        rivals.length > 0 ? `${figure(speedUp(row, call, rivals))}×` : '',
      ]),
    );
  const qualities = rows.map((row) => [label(row), ...Object.values(row.showings).map(showQuality)]);
  const costs = rows.map((row) => [
    label(row),
    ...[row.coldMs, row.peakMegabytes, row.growth.time, row.growth.memory].map(figure),
  ]);
  return {
    tables: [
      `Bytes to bytes, in ms. The speed-up is over the faster of Java and franz-go.\n\n${timeTable('leadMs')}`,
      `The assign call alone, in ms.\n\n${timeTable('assignMs')}`,
      `Partitions per member / moved / local, once settled.\n\n${markdownTable(['Group', ...names], qualities)}`,
      `Our cold call, and what ten times the input costs.\n\n${markdownTable(['Group', 'Cold ms', 'Peak MB', 'Time ×', 'Memory ×'], costs)}`,
    ],
    targets: [
      ...(rivals.length > 0
        ? raceTargets(
            rows.filter((row) => row.partitions >= 10_000),
            rivals,
          )
        : []),
      ...ownTargets(rows),
    ],
    data: rows,
  };
}

function raceTargets(rows: Row[], rivals: string[]): Target[] {
  if (rows.length === 0) return [];
  const mean = (call: Call, peers: string[]): number => geometricMean(rows.map((row) => speedUp(row, call, peers)));
  const [closest] = rows.toSorted((a, b) => speedUp(a, 'leadMs', rivals) - speedUp(b, 'leadMs', rivals));
  const margin = speedUp(closest, 'leadMs', rivals);
  const ratio = (target: string, value: number, least: number): Target => ({
    target,
    measured: `${figure(value)}×`,
    met: value >= least,
  });
  return [
    ratio(`Bytes to bytes: 3× the faster of ${rivals.join(' and ')}, geometric mean`, mean('leadMs', rivals), 3),
    {
      target: 'Bytes to bytes: slower in no row',
      measured: `${figure(margin)}× at least (${label(closest)})`,
      met: margin >= 1,
    },
    ...rivals.map((rival) => ratio(`Assign call: faster than ${rival}, geometric mean`, mean('assignMs', [rival]), 1)),
  ];
}

function ownTargets(rows: Row[]): Target[] {
  const named = (shape: string): Row[] => rows.filter((row) => row.shape === shape);
  const alike = rows.filter((row) => row.alike);
  const beaten = rows.filter(({ showings }) => {
    const ours = showings.ours.quality;
    return !ours || Object.values(showings).some(({ quality }) => quality && compareQuality(ours, quality) > 0);
  });
  return [
    ...atMost(
      'Small: under 1 ms warm',
      named('small').flatMap(({ showings: { ours } }) => [Number(ours.leadMs), Number(ours.assignMs)]),
      1,
      ' ms',
    ),
    ...atMost(
      'Large: at most 300 MB above the input',
      named('large').map((row) => row.peakMegabytes),
      300,
      ' MB',
    ),
    ...atMost(
      'Many racks: at most 10× the time of large',
      rows
        .filter(({ shape }) => / racks$|^rack each$/.test(shape))
        .flatMap(({ state, showings }) =>
          named('large')
            .filter((large) => large.state === state)
            .map((large) => Number(showings.ours.leadMs) / Number(large.showings.ours.leadMs)),
        ),
      10,
      '×',
    ),
    ...atMost(
      'Alike: ten times the input takes at most 15× the time',
      alike.map((row) => row.growth.time),
      15,
      '×',
    ),
    ...atMost(
      'Alike: and at most 15× the memory',
      alike.map((row) => row.growth.memory),
      15,
      '×',
    ),
    {
      target: 'Valid, and never worse than a peer',
      measured: beaten.map(label).join('; ') || 'in every row',
      met: beaten.length === 0,
    },
  ];
}
