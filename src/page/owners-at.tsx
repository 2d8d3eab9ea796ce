import type { ComponentChildren, JSX } from 'preact';
import type { Lane, RecordedRun } from '../report/lanes.ts';
import { listsIn, stretchAt, unheldAt } from '../report/owners.ts';
import { count } from '../text/words.ts';
import { PartitionList, Table } from './parts.tsx';
import { STATE_NAMES } from './timeline-chart.tsx';

/** Every partition is in some row: with a member that holds it, or with nobody. */
export function OwnersAt({ run, lanes, momentMs }: { run: RecordedRun; lanes: Lane[]; momentMs: number }): JSX.Element {
  const list = (positions: number[] | undefined): ComponentChildren =>
    positions && <PartitionList lists={listsIn(run, positions)} />;
  const held = lanes.map((lane): ComponentChildren[] => {
    const { state, load, holds } = stretchAt(lane, momentMs);
    return [lane.member, STATE_NAMES[state], count(load), list(holds)];
  });
  const unheld = [...(unheldAt(run, momentMs) ?? [])].map(([last, positions]): ComponentChildren[] => [
    'Nobody',
    last === undefined ? 'not assigned yet' : `last held by ${last}`,
    count(positions.length),
    list(positions),
  ]);
  return (
    <Table
      name="Owners"
      titles={['Member', 'State', 'Load>', 'Partitions']}
      rows={[...held, ...unheld]}
      cells={(row) => row}
    />
  );
}
