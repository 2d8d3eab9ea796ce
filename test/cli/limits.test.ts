import { expect, test } from 'vitest';
import { MAX_STEPS, workMeter } from '../../src/scenario/limits.ts';
import { cli, cliJson } from '../support/cli.ts';
import { seeds } from '../support/random-group.ts';

const aliased = (field, value, members) =>
  `members:\n- { id: a, ${field}: &x ${value} }\n${seeds(members)
    .map((at) => `- { id: m${at}, ${field}: *x }\n`)
    .join('')}`;

test.concurrent.for([
  ['simulate', 'test/fixtures/limits/runs-for-hours.yaml', '', 'million steps'],
  ['simulate', 'test/fixtures/limits/nested-aliases.yaml', '', 'its aliases stand for more'],
  ['check', '-', 'a:\n  b: &x [*x]', 'its aliases stand for more'],
  [
    'inspect',
    '-',
    `topics: { t: 1000 }\n${aliased('owned', `{ t: [${seeds(1000, 0)}] }`, 20_000)}`,
    'owned partitions',
  ],
  ['compare', '-', `topics: { t: 1 }\n${aliased('rack', 'r'.repeat(100_000), 20_000)}`, 'its aliases stand for more'],
])('%s refuses %s case %#', async ([command, file, input, message]) => {
  expect(await cli([command, file], input)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});

test('members may share a long subscription by an alias', async () => {
  const topics = seeds(500).map((at) => `t${at}`);
  const text = `topics: { ${topics.map((topic) => `${topic}: 4`)} }\n${aliased('topics', `[${topics}]`, 1999)}`;
  expect((await cli(['assign', '-', '--strategy', 'sticky'], text)).stdout).toContain('1 per member');
});

test('a run stops once its real work passes the limit', () => {
  const spend = workMeter();
  spend(MAX_STEPS);
  expect(() => spend(1)).toThrow('limit');
});

test('JSON escapes what could steer a terminal, and reads back the same', async () => {
  const id = 'a\u009b2J\u202e\u007f\u2028\u061c';
  const input = JSON.stringify({ topics: { t: 1 }, members: [id] }).replace(/[^ -~]/g, (each) => {
    return `\\u${each.charCodeAt(0).toString(16).padStart(4, '0')}`;
  });
  expect((await cli(['assign', '-', '--json'], input)).stdout).toMatch(/^[ -~]+\n$/);
  expect(Object.keys((await cliJson(['assign', '-'], input)).assignment)).toEqual([id]);
});
