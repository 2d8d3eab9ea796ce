import { describe, expect, inject, test } from 'vitest';
import { compareStrategies } from '../../src/diagnose/balance/compare.ts';
import { indexGroup } from '../../src/group/index-group.ts';
import { assign } from '../../src/index.ts';
import { askJava } from '../support/java-oracle.ts';
import { randomGroup, seeds } from '../support/random-group.ts';
import { score } from '../support/slow-solver.ts';

const javaAssigns = (strategy, groups) => askJava(groups.map((group) => ({ ask: 'assign', strategy, group })));

describe.runIf(inject('tools').java)("beside Java's own assignors", () => {
  test.each(['range', 'roundrobin'])('%s is identical on 3,000 groups, half of them with racks', (strategy) => {
    const groups = seeds(3000).map((seed) => randomGroup(seed, { racks: seed % 2 === 0, scale: 1 + (seed % 3) }));
    const answers = javaAssigns(strategy, groups);
    expect(answers).toHaveLength(groups.length);
    for (const [at, group] of groups.entries())
      expect(assign(group, strategy).toJSON(), `seed ${at + 1}`).toEqual(answers[at]);
  });

  test("where compare recommends a best case, Java's real sticky is more even than range", () => {
    const groups = seeds(3000)
      .map((seed) => randomGroup(seed, { tidy: true }))
      .map((group) => ({ ...group, members: group.members.filter(({ topics }) => topics.length > 0) }))
      .filter(
        (group) =>
          group.members.length > 0 &&
          compareStrategies(indexGroup(group), 1, [], { client: 'java' }).reason.startsWith('At best'),
      );
    const answers = javaAssigns('sticky', groups);
    const gains = groups.map((group, at) =>
      Math.sign(score(group, assign(group, 'range').toJSON()).squares - score(group, answers[at]).squares),
    );
    expect(gains.filter((gain) => gain > 0).length).toBeGreaterThan(Math.max(500, 0.99 * groups.length));
    expect(gains.filter((gain) => gain < 0)).toEqual([]);
  });

  test('sticky is never worse on about 2,000 groups, and sometimes better', () => {
    // Java's sticky can give partitions to a member with no topics, which leaves no valid result to compare with.
    const groups = seeds(2000)
      .map((seed) => randomGroup(seed, { tidy: true }))
      .map((group) => ({ ...group, members: group.members.filter(({ topics }) => topics.length > 0) }))
      .filter(({ members }) => members.length > 0);
    const answers = javaAssigns('sticky', groups);
    const better = { balance: 0, moves: 0 };
    for (const [at, group] of groups.entries()) {
      const [ours, java] = [assign(group, 'sticky').toJSON(), answers[at]].map((result) => score(group, result));
      expect(ours.squares - java.squares || ours.moved - java.moved, `seed ${at + 1}`).toBeLessThanOrEqual(0);
      if (ours.squares < java.squares) better.balance++;
      else if (ours.moved < java.moved) better.moves++;
    }
    console.log(
      `Java's sticky missed the best balance in ${better.balance} and moved more in another ${better.moves}.`,
    );
    expect(better.balance + better.moves).toBeGreaterThan(0);
  });
});
