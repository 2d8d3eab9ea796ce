import { expect, test } from 'vitest';
import { buildGroup, SHAPES } from '../../bench/assignors/shapes.ts';
import { preferLocal } from '../../src/assignors/sticky/many-racks.ts';
import { assignSticky } from '../../src/assignors/sticky/sticky.ts';
import { Assignment } from '../../src/group/assignment.ts';
import { mergeAlikeTopics } from '../../src/group/classes.ts';
import { measure } from '../../src/group/figures.ts';
import { indexGroup } from '../../src/group/index-group.ts';
import { assign } from '../../src/index.ts';
import { encodeSubscription, leadGroup } from '../../src/protocol/index.ts';
import { owning, randomGroup, seeds } from '../support/random-group.ts';
import { bestScore, score } from '../support/slow-solver.ts';

const shape = (name) => SHAPES.find((each) => each.name === name);

test('past the budget, balance and moves are the best that there are without racks', () => {
  for (const seed of seeds(300)) {
    const group = randomGroup(seed, { racks: true });
    const indexed = indexGroup(group);
    if (!indexed.racks) continue;
    const balanced = assignSticky({ ...indexed, racks: undefined });
    const owners = preferLocal(indexed, indexed.racks, mergeAlikeTopics(indexed), balanced);
    const { squares, moved } = bestScore({ ...group, racks: undefined });
    expect(score(group, new Assignment(indexed, owners).toJSON()), `seed ${seed}`).toMatchObject({ squares, moved });
  }
});

test.each(['100 racks', 'rack each'])('a fresh group of %s is level and mostly local, and is told so', (name) => {
  const notes = [];
  const group = indexGroup(buildGroup(shape(name), 'fresh'));
  const { min, max, local, assigned } = measure(
    group,
    assignSticky(group, (text) => notes.push(text)),
  );
  expect([min, max, notes]).toEqual([10, 10, [expect.stringContaining('too many combinations of racks')]]);
  expect(local / assigned).toBeGreaterThan(0.9);
});

test('past the budget, the follow-up round revokes nothing', () => {
  const group = buildGroup(shape('100 racks'), 'tenth joined');
  const first = assign(group, 'cooperative-sticky');
  const second = assign(owning(group, first.toJSON(), 2), 'cooperative-sticky');
  const kept = first.members.every((id) =>
    [...first.partitionsOf(id)].every(([topic, list]) => list.every((each) => second.ownerOf(topic, each) === id)),
  );
  expect([kept, second.members.reduce((sum, id) => sum + second.loadOf(id), 0)]).toEqual([true, 20_000]);
});

test('a leader assigns where members and sets of racks make 100 million pairs', () => {
  const group = buildGroup(shape('100 racks'), 'fresh', [10, 4000, 3000]);
  const members = group.members.map(({ id, topics, rack }) => ({ id, metadata: encodeSubscription({ topics, rack }) }));
  const [topics, racks] = [group.topics, group.racks].map((each) => new Map(Object.entries(each)));
  expect(leadGroup({ strategy: 'sticky', members, topics, racks })).toHaveLength(3000);
});

test('a group within the budget gets no note', () => {
  const onNote = (text) => expect.fail(text);
  expect(assign(buildGroup(shape('racks'), 'fresh'), 'sticky', { onNote }).members).toHaveLength(300);
});
