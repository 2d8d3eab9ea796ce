import { defineAssignor } from '../../src/assignors/custom.ts';
import { measure } from '../../src/group/figures.ts';
import { indexGroup } from '../../src/group/index-group.ts';
import type { AssignmentJson, Group } from '../../src/index.ts';
import { type Worker, writeCase } from './worker.ts';

export interface Quality {
  min: number;
  max: number;
  squares: number;
  moved: number;
  local: number | undefined;
}

const MOST_ROUNDS = 5;

/** Plays follow-up rounds while anything is withheld, then checks the result. Undefined when it is not valid. */
export async function judge(worker: Worker, group: Group, path: string): Promise<Quality | undefined> {
  const read = new Set(group.members.flatMap(({ topics = [] }) => topics));
  const total = [...read].reduce((sum, topic) => sum + group.topics[topic], 0);
  const placed = (result: AssignmentJson): number =>
    Object.values(result).reduce((sum, held) => Object.values(held).reduce((more, list) => more + list.length, sum), 0);

  let result = await worker.result();
  for (let round = 2; round <= MOST_ROUNDS && placed(result) < total; round++) {
    const members = group.members.map((member) => ({ ...member, owned: result[member.id], generation: round }));
    writeCase(`${path}-next`, { ...group, members });
    await worker.load(`${path}-next`);
    await worker.ask('lead 1');
    result = await worker.result();
  }

  const indexed = indexGroup(group);
  try {
    const { min, max, squares, moved, local } = measure(
      indexed,
      defineAssignor({ name: 'peer', assign: () => result }).solve(indexed, 0),
    );
    return { min, max, squares, moved, local };
  } catch {
    return undefined;
  }
}

/** Negative when `left` is better in balance, then locality, then moves. */
export function compareQuality(left: Quality, right: Quality): number {
  return left.squares - right.squares || (right.local ?? 0) - (left.local ?? 0) || left.moved - right.moved;
}
