import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { assign } from '../../src/index.ts';
import { applyEdit } from '../../src/scenario/edits.ts';
import { parseScenario } from '../../src/scenario/plan-scenario.ts';
import { adopting, applyWhatIf } from '../../src/scenario/what-if.ts';
import { readGroupText } from '../../src/sources/group-text.ts';
import { readYaml, writeYaml } from '../../src/sources/yaml.ts';
import { applySplices, splicesFor } from '../../src/sources/yaml-patch.ts';
import { dice, seeds } from '../support/random-group.ts';
import { randomScenario } from '../support/random-scenario.ts';

const STYLES = [
  (value) => writeYaml(value, -1),
  (value) => writeYaml(value, 1),
  (value) => writeYaml(value, 2),
  (value) => stringify(value, { indentSeq: false, aliasDuplicateObjects: false }),
  (value) => stringify(value, { indent: 4 }),
  (value) => JSON.stringify(value),
  (value) => JSON.stringify(value, null, 2),
];
const commented = (text) => (text.startsWith('{') ? text : `# top\n${text.replace(/^topics:.*/m, '$& # beside')}# end`);
const patched = (text, before, after) => applySplices(text, splicesFor(text, before, after));
const plain = (value) => JSON.parse(JSON.stringify(value));

test('a patched group file reads as the changed group, and keeps its comments', () => {
  for (const seed of seeds(700)) {
    const { below, chance, pick } = dice(seed);
    const long = (id) => ({
      id,
      ...(chance(0.5) && { topics: ['a'] }),
      ...(chance(0.5) && { owned: { a: [below(3)] }, generation: 2 }),
    });
    const members = chance(0.2) ? 1 + below(3) : seeds(below(4)).map((at) => (chance(0.4) ? `m${at}` : long(`m${at}`)));
    const file = {
      topics: { a: 3, '007': 1 },
      members,
      ...(chance(0.3) && { racks: { a: [['x'], ['y'], ['x']] } }),
      ...(chance(0.3) && { produce: { a: [1, 2, 3] } }),
    };
    const text = commented(STYLES[seed % STYLES.length](file));
    const { group } = readGroupText(text, 'f');
    const ids = group.members.map(({ id }) => id);
    const changed = applyWhatIf(group, {
      add: below(3),
      remove: ids.filter(() => chance(0.4)),
      partitions: [['a', 3 + below(3)]],
      subscribe: ids.filter(() => chance(0.3)).map((id) => [id, pick([[], ['007'], ['a', '007']])]),
    });
    const after = chance(0.4) ? adopting(changed, assign(changed, 'sticky')) : changed;
    const result = patched(text, group, after);
    expect(plain(readGroupText(result, 'f').group), `${text}\n----\n${result}`).toEqual(plain(after));
    expect(result.match(/#.*/g)).toEqual(text.match(/#.*/g));
  }
});

test('a patched scenario reads as the changed scenario', () => {
  const read = (text) => readYaml(text, 'f', parseScenario);
  for (const seed of seeds(210)) {
    const { chance, below } = dice(seed);
    const text = commented(STYLES[seed % STYLES.length](plain(randomScenario(seed, true, 'java').scenario)));
    const before = read(text);
    const after = [
      { scope: 'shared', set: { 'max.poll.records': '9' } },
      { scope: 'all', set: { 'max.poll.interval.ms': 900_000, processing: '3ms' } },

      { scope: 'all', set: { members: 8 + below(2) } },
    ]
      .filter(() => chance(0.5))
      .reduce(applyEdit, before);
    const result = patched(text, before, after);
    expect(plain(read(result)), `${text}\n----\n${result}`).toEqual(plain(read(JSON.stringify(after))));
    expect(result.match(/#.*/g)).toEqual(text.match(/#.*/g));
  }
});

test.each([
  [1, '"{" on this line is never closed', 'topics: { t: 1\nmembers:\n  - a'],
  [3, '"[" on this line is never closed', 'topics: { t: 1 }\nmembers:\n  - { id: a, topics: [t }\n  - b'],
  [2, 'a colon is missing', 'topics: { t: 1 }\nmembers\n  - a\n  - b\nseed: 1'],
  [1, 'a colon is missing', 'topics\n  t: 1\nmembers: 2'],
  [2, 'a colon is missing', 'topics:\n  t 1\n  u: 2\nmembers: 2'],
  [3, 'a space is missing', 'topics:\n  t: 1\n  u:2\nmembers: 2'],
  [3, 'a quote on this line is never closed', 'topics: { t: 1 }\nmembers:\n  - "a\n  - b\nseed: 1'],
  [3, 'a comma is missing', '{\n  "topics": { "t": 1 }\n  "members": 2\n}'],
  [2, 'a tab', 'topics:\n\tt: 1\nmembers: 2'],
])('a slip is blamed on line %i: %s', (line, message, text) => {
  for (const each of [text, text.replaceAll('\n', '\r\n')])
    expect(() => readGroupText(each, 'f')).toThrow(
      expect.objectContaining({ line, message: expect.stringContaining(message) }),
    );
});

test('a misspelt topic under owned gets a note', () => {
  const { notes } = readGroupText('topics: { orders: 2 }\nmembers: [{ id: a, owned: { ordres: [0] } }]', 'f');
  expect(notes).toEqual([expect.stringMatching(/ordres.*Did you mean "orders"/)]);
});
