import { expect, test } from 'vitest';
import * as forKafkaJs from '../../src/clients/kafkajs/index.ts';
import { Lease } from '../../src/clients/lease.ts';
import * as forPlatformatic from '../../src/clients/platformatic/index.ts';

test.each([
  ['KafkaJS 2.2.4', () => forKafkaJs.sticky({ cluster: { findGroupCoordinator() {} }, logger: console })],
  ['@platformatic/kafka 2.15', () => forPlatformatic.sticky({ groupId: 'g' })],
])('a client that is not %s is refused on attach', (tested, attach) => {
  expect(attach).toThrow(
    expect.objectContaining({ code: 'UNSUPPORTED_CLIENT', message: expect.stringContaining(tested) }),
  );
});

function leaseFrom(nowMs, cooperative) {
  const lease = new Lease();
  lease.joinSent(0, 100, 1000);
  lease.assigned(nowMs, cooperative);
  return lease;
}

test('a lease ends a session after the last heartbeat was sent', () => {
  const lease = leaseFrom(10, true);
  lease.heartbeatAnswered(50);
  expect([149, 150].map((ms) => lease.holdsAt(ms))).toEqual([true, false]);
});

test('an eager join ends a lease, and a late heartbeat does not bring it back', () => {
  const lease = leaseFrom(10, false);
  lease.joinSent(20, 100, 1000);
  lease.heartbeatAnswered(19);
  expect(lease.holdsAt(21)).toBe(false);
});

test('a cooperative join keeps a lease while the coordinator holds it, and revives none', () => {
  const lease = leaseFrom(10, true);
  lease.joinSent(20, 100, 1000);
  expect([1019, 1020].map((ms) => lease.holdsAt(ms))).toEqual([true, false]);
  lease.joinFailed();
  lease.joinSent(200, 100, 1000);
  expect(lease.holdsAt(201)).toBe(false);
});
