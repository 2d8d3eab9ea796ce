import { expect, test } from 'vitest';
import { cli, scratchFile } from '../support/cli.ts';

const HEADER = 'GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID';
const rowOf = (group) => `${group} orders 0 1 2 1 m-1 /10.0.0.1 m`;
const LOGIN = ['inspect', '--bootstrap-server', '127.0.0.1:1', '--command-config'];

test.each([
  [2, 'Kafka printed no table', ['compare'], 'a.txt', "\nError: Consumer group 'g' does not exist."],
  [2, 'the table has no rows', ['compare'], 'a.txt', `$ describe\n${HEADER}\n`],
  [4, 'this has several groups', ['compare'], 'a.txt', [HEADER, rowOf('a'), HEADER, rowOf('b')].join('\n')],
  [2, 'there is no group "b"', ['compare', '--group', 'b'], 'a.txt', `${HEADER}\n${rowOf('a')}`],
  [1, 'this is empty', ['simulate'], 'a.yaml', '\n'],
  [1, 'this is empty', ['check'], 'a.yaml', '\n'],
  [3, 'this does not parse', ['check'], 'a.ts', 'const a = <number>b;\n\nkafka.consumer({ groupId: ] });\n\n'],
  [3, 'this does not parse', ['check'], 'a.jsx', 'const a = <p>b</p>;\n\nkafka.consumer({ groupId: ] });\n\n'],
  [3, 'security.protocol must be', LOGIN, 'a.properties', '# login\nclient.id=a\nsecurity.protocol=TLS'],
  [2, 'the file in ssl.ca.location', LOGIN, 'a.properties', 'security.protocol=SSL\nssl.ca.location=none.pem'],
])('an error about a file is at line %i: %s', async (line, message, args, name, text) => {
  const file = scratchFile(name, text);
  const { status, stderr } = await cli([...args, file]);
  expect(stderr).toContain(`${file}:${line}: ${message}`);
  expect(status).toBe(2);
});
