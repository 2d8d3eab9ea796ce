import { expect, test } from 'vitest';
import { keepingReplyPartitions } from '../../src/assignors/reply-partitions.ts';
import { BUILT_IN } from '../../src/assignors/strategies.ts';
import { assign } from '../../src/index.ts';
import { dice, owning, seeds } from '../support/random-group.ts';
import { score } from '../support/slow-solver.ts';

test.each(BUILT_IN)(
  'under $name each replica keeps its lowest reply partition, and holds one while there are enough',
  (assignor) => {
    for (const seed of seeds(100)) {
      const { below, chance } = dice(seed);
      const topics = Object.fromEntries(seeds(1 + below(3)).map((at) => [`t${at}.reply`, 1 + below(6)]));
      let before = {};
      for (const step of seeds(6)) {
        const ids = [
          ...Object.keys(before).filter(() => chance(0.8)),
          ...seeds(1 + below(2)).map((at) => `m${step}-${at}`),
        ];
        const group = owning({ topics, members: ids.map((id) => ({ id })) }, before, step);
        const deal = (each) => assign(each, keepingReplyPartitions(assignor), { seed }).toJSON();
        // Seating everyone can undo a step of the balance, which then takes a second follow-up.
        const followUp = (last) => (assignor.cooperative ? deal(owning(group, last, step)) : last);
        const after = followUp(followUp(deal(group)));
        score(group, after);
        for (const [topic, size] of Object.entries(topics)) {
          expect(ids.filter((id) => after[id][topic])).toHaveLength(Math.min(size, ids.length));
          for (const id of ids.filter((id) => before[id]?.[topic]))
            expect(after[id][topic]).toContain(before[id][topic][0]);
        }
        before = after;
      }
    }
  },
);
