import { expect, test } from 'vitest';
import { planScenario } from '../../src/scenario/plan-scenario.ts';
import { readGroupText, readScenarioText } from '../../src/sources/group-text.ts';

const LIST = 'topics: { t: 1 }\nmembers:\n';

test.each([
  [2, 'the "{" on line 1 is still open', 'topics: { t: 1\nmembers:\n  - a'],
  [3, 'the "[" on line 3 is still open', `${LIST}  - { id: a, topics: [t }\n  - b`],
  [3, 'put one comma between', '{\n  "topics": { "t": 1 }\n  "members": 2\n}'],
  [3, 'a quote on this line is never closed', `${LIST}  - "a\n  - b\nseed: 1`],
  [3, 'line 2 and line 3 disagree: they are indented by 4 and 2', 'topics:\n    t: 1\n  u: 2\nmembers: 2'],
  [3, 'line 2 and line 3 disagree: they are indented by 1 and 2', 'topics:\n t: 1\n  u: 2\nmembers: 2'],
  [2, 'line 1 and line 2 disagree: they are indented by 1 and 0', ' topics: { t: 1 }\nmembers: 2'],
  [4, 'line 3 and line 4 disagree: they are indented by 3 and 2', `${LIST}   - id: a\n  - id: b`],
  [6, 'line 3 and line 6 disagree: they are indented by 3 and 2', `${LIST}   - id: a\n     rack: x\n# b\n  - id: b`],
  [4, 'line 3 and line 4 disagree: they are indented by 2 and 4', `${LIST}  - id: a\n    - id: b`],
  [4, 'line 3 and line 4 disagree: they are indented by 2 and 3', `${LIST}  - a\n   - b\n  - c`],
  [5, 'line 2 and line 5 disagree. Check that each key has ": "', 'topics: { t: 1 }\nmembers\n  - a\n  - b\nseed: 1'],
  [2, 'line 1 and line 2 disagree', 'topics\n  t: 1\nmembers: 2'],
  [3, 'line 2 and line 3 disagree. Check that each key has ": "', 'topics:\n  t 1\n  u: 2\nmembers: 2'],
  [3, 'each key has ": " after it', 'topics:\n  t: 1\n  u:2\nmembers: 2'],
  [4, 'line 3 and line 4 disagree. Check', `${LIST}  -id: a\n  - id: b`],
  [4, 'line 3 and line 4 disagree. Check', `${LIST}-id: a\n- id: b`],
  [5, 'line 3 and line 5 disagree', `${LIST}  id: a\n  rack: x\n- id: b`],
  [4, 'line 3 and line 4 disagree', `${LIST}  -id: a\n    rack: x\n  - id: b`],
  [4, 'line 3 and line 4 disagree. Check', `${LIST}  -a\n  - b`],
  [4, 'line 3 and line 4 disagree. Check', `${LIST}  { id: a }\n  - { id: b }`],
  [4, 'line 3 and line 4 disagree. Check', `${LIST}  a\n  - b`],
  [6, 'line 4 and line 6 disagree', 'topics: { t: 1 }\nmembers: # two\n\n    id: a\n    topics: [t]\n  - id: b'],
  [4, 'line 3 and line 4 disagree. Check', 'topics:\n  t: 1\nmembers: 2\n- a'],
  [3, 'quote a value that holds ": "', `${LIST}  - id: a: b`],
  [3, 'quote a value', `${LIST}  - @a`],
  [2, 'a tab', 'topics:\n\tt: 1\nmembers: 2'],
  [3, 'members is indented under topics', 'topics:\n  orders: 6\n  members: 3'],
  [2, 'members is missing', '# no members\ntopics:\n  orders: 6'],
  [1, 'topics is missing', 'members: 3'],
  [3, 'a second YAML document', 'topics: { t: 1 }\nmembers: 1\n---\nmembers: 2'],
  [3, 'a second YAML document', 'topics: { t: 1 }\nmembers: 1\n---\n{}'],
  [4, 'they are indented by 4 and 5', `${LIST}  - id: a\n     rack: x`],
  [4, 'they are indented by 4 and 3', `${LIST}  - id: a\n   rack: x`],
  [3, 'a quote on this line is never closed', `${LIST}  - id: "a\n  - id: "b"\n`],
  [3, 'a quote on this line is never closed', `${LIST}  - { id: 'a }\n  - { id: 'b' }\n`],
  [2, 'f:2: this is not a group', 'members: []\nstate: Stable'],
  [4, 'this is not a group', '# mine\n\n---\nname: shop'],
  [1, 'this is empty', '\n\n'],
  [1, 'the file has only comments', '# topics: { t: 1 }\n# members: 2'],
])('an error is at line %i: %s', (line, message, text) => {
  for (const each of [text, text.replaceAll('\n', '\r\n')])
    expect(() => readGroupText(each, 'f')).toThrow(
      expect.objectContaining({ line, message: expect.stringContaining(message) }),
    );
});

test.each([
  [2, 'the input must be a mapping', '# mine\nhello'],
  [4, '26 days in a scenario', 'topics: { t: 1 }\nmembers: 1\nevents:\n  - { at: 25d, crash: c1 }'],
  [2, 'million steps', '# mine\ntopics: { t: 9000 }\nmembers: 9000\nevents: [{ at: 6d, crash: c1 }]'],
  [3, 'the crash event at 1m names "c2"', 'topics: { t: 1 }\nmembers: 1\nevents: [{ at: 1m, crash: c2 }]'],
])('an error in a scenario is at line %i: %s', (line, message, text) => {
  expect(() => readScenarioText(text, 'f', planScenario)).toThrow(
    expect.objectContaining({ line, message: expect.stringContaining(message) }),
  );
});

test('a name may hold a dash between spaces', () => {
  const { group } = readGroupText('topics: { t: 1 }\nmembers:\n  - a - b\n  - "c\n    - d"\n  - e', 'f');
  expect(group.members.map(({ id }) => id)).toEqual(['a - b', 'c - d', 'e']);
});

test('a misspelt topic under owned gets a note', () => {
  const { notes } = readGroupText('topics: { orders: 2 }\nmembers: [{ id: a, owned: { ordres: [0] } }]', 'f');
  expect(notes).toEqual([expect.stringMatching(/ordres.*Did you mean "orders"/)]);
});
