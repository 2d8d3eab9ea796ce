import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { readGroupText } from '../../src/sources/group-text.ts';
import expected from '../fixtures/describe/expected.json' with { type: 'json' };

const sample = (name) => readFileSync(`test/fixtures/describe/${name}`, 'utf8');
const read = (text, groupId) => readGroupText(text, 'saved.txt', groupId);
const essence = ({ group }) => ({
  topics: group.topics,
  owned: Object.fromEntries(group.members.map(({ id, owned }) => [id, owned])),
});

const NOISE = `[me@host ~]$ kafka-consumer-groups --describe --group x
[2026-01-01 10:00:00,123] WARN [AdminClient clientId=a-1] Connection to node 1 could not be established. (NetworkClient)
SLF4J: See the manual for 3 more details
`;
const FORMS = {
  'as printed': (text) => text,
  'among other lines': (text) => `${NOISE}${text}${NOISE}`,
  sorted: (text) => text.split('\n').sort().join('\n'),
  'sorted backwards': (text) => text.split('\n').sort().reverse().join('\n'),
  'with tabs': (text) => text.replace(/ +/g, '\t'),
  'with single spaces': (text) => text.replace(/ +/g, ' '),
  'with CRLF': (text) => text.replaceAll('\n', '\r\n'),
  indented: (text) => text.replace(/^/gm, '    '),
  'in lower case': (text) => text.toLowerCase(),
  'as quoted CSV': (text) => text.replace(/\S+/g, '"$&"').replace(/ +/g, ','),
};

describe.each(Object.entries(expected))('%s', (name, { args, ...right }) => {
  test.each(Object.keys(FORMS))('is read %s', (form) => {
    expect(essence(read(FORMS[form](sample(name)), args?.[1]))).toEqual(right);
  });
});

test("Kafka 4's verbose members view is read with blank cells and spaces in names", () => {
  const { group } = read(`
GROUP CONSUMER-ID GROUP-INSTANCE-ID HOST       CLIENT-ID #PARTITIONS CURRENT-EPOCH CURRENT-ASSIGNMENT TARGET-EPOCH TARGET-ASSIGNMENT
g     pod-0-1     pod-0             /192.0.2.1 app       3           3             a:0,1;b:0          4            a:0
g     my app-2                      /192.0.2.1 my app    1           3             b:1                4            a:1;b:0,1
g     app-3                         /192.0.2.1 app       0           -             -                  -            -
`);
  expect(group).toEqual({
    topics: { a: 2, b: 2 },
    members: [
      { id: 'app-3', owned: {} },
      { id: 'my app-2', owned: { b: [1] } },
      { id: 'pod-0-1', instanceId: 'pod-0', owned: { a: [0, 1], b: [0] } },
    ],
  });
});

test('a topic with old offsets and no owner is left out and named', () => {
  const snapshot = read(`${sample('offsets.txt')}billing retired 0 5 9 4 - - -\nbilling orders 4 5 9 4 - - -\n`);
  expect(snapshot.group.topics).toEqual({ orders: 5, payments: 4, refunds: 4 });
  expect(snapshot.notes.join()).toContain('no owner: retired');
});

test.each([
  ['several groups', sample('all-groups.txt'), 'several groups: audit, shop. Pick one with --group'],
  ['--members alone', sample('members-verbose.txt').replace(/ +\S+$/gm, ''), '--members --verbose'],
  [
    '--state',
    'GROUP COORDINATOR (ID) ASSIGNMENT-STRATEGY STATE #MEMBERS\ng h:1 (1) range Stable 2',
    'shows no members',
  ],
  ['a cut row', sample('offsets.txt').trimEnd().slice(0, -75), 'saved.txt:14: this row does not fit'],
  ['an unknown group', "Error: Consumer group 'x' does not exist.", 'Check the group id'],
])('%s gets a message that says what to do', (_, text, message) => {
  expect(() => read(text)).toThrow(message);
});
