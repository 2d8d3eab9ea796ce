import { expect, test } from 'vitest';
import * as forKafkaJs from '../../src/clients/kafkajs/index.ts';
import * as forPlatformatic from '../../src/clients/platformatic/index.ts';

test.each([
  ['KafkaJS 2.2.4', () => forKafkaJs.sticky({ cluster: { findGroupCoordinator() {} }, logger: console })],
  ['@platformatic/kafka 2.15', () => forPlatformatic.sticky({ groupId: 'g' })],
])('a client that is not %s is refused on attach', (tested, attach) => {
  expect(attach).toThrow(
    expect.objectContaining({ code: 'UNSUPPORTED_CLIENT', message: expect.stringContaining(tested) }),
  );
});
