import { expect, test } from 'vitest';
import { assign } from '../../src/index.ts';
import examples from '../fixtures/worked-examples.json' with { type: 'json' };

test.each(examples)('$strategy: $name', ({ group, strategy, assignment, loads }) => {
  const result = assign(group, strategy);
  if (assignment) expect(result.toJSON()).toEqual(assignment);
  else expect(Object.fromEntries(result.members.map((id) => [id, result.loadOf(id)]))).toEqual(loads);
});
