import { describe, expect, inject, test } from 'vitest';
import { assign } from '../../src/index.ts';
import { brokerUniform } from '../../src/profiles/leaders/broker-uniform.ts';
import { javaCooperativeSticky, javaSticky } from '../../src/profiles/leaders/java-sticky.ts';
import { alikeHistory, groupAfter } from '../support/alike-groups.ts';
import { askJava } from '../support/java-oracle.ts';
import { seeds } from '../support/random-group.ts';

describe.runIf(inject('tools').java)('where members subscribe alike', () => {
  test.each([
    ["Java's sticky", javaSticky, { ask: 'assign', strategy: 'sticky' }],
    ["Java's cooperative-sticky", javaCooperativeSticky, { ask: 'assign', strategy: 'cooperative-sticky' }],
    ["the broker's uniform", brokerUniform, { ask: 'uniform' }],
  ])('the model of %s gives every partition to the same member', (_, model, question) => {
    const groups = seeds(200).flatMap((seed) => {
      const { topics, steps } = alikeHistory(seed);
      let before = {};
      return steps.map((ids) => {
        const group = groupAfter(topics, ids, before);
        before = assign(group, model).toJSON();
        return group;
      });
    });
    const real = askJava(groups.map((group) => ({ ...question, group })));
    for (const [at, group] of groups.entries())
      expect(assign(group, model).toJSON(), JSON.stringify(group)).toEqual(real[at]);
  });
});
