import { DROPPED, Lease } from '../lease.ts';
import type { Consumer, Failure } from './consumer.ts';
import { interceptCall } from './consumer.ts';

const LOOK_EVERY_MS = 100;
const REJOIN_AFTER_MS = 1000;

const hasCode = (error: Failure, codes: string[]): boolean =>
  error?.errors?.some(({ apiId = '' }) => codes.includes(apiId)) ?? false;

/**
 * The client fetches whatever it was last given, whether or not it is still in the group: through an eager rebalance,
 * with its coordinator out of reach, and for good once a rejoin has run out of retries. This holds records back while
 * the member cannot count on its partitions, and calls `rejoin` when the client has stopped trying.
 */
export function fenceReading(consumer: Consumer, rejoin: () => Promise<void>): void {
  const lease = new Lease();
  const isJoining = followMembership(consumer, lease);
  holdRecordsBack(consumer, lease);

  let rejoining = false;
  let outsideSinceMs = Infinity;
  const watchdog = setInterval(() => {
    const nowMs = performance.now();
    const reads = consumer.streamsCount > 0 && !consumer.closed;
    const outside = reads && !rejoining && !consumer.isActive() && !isJoining();
    outsideSinceMs = outside ? Math.min(outsideSinceMs, nowMs) : Infinity;
    if (nowMs < outsideSinceMs + REJOIN_AFTER_MS) return;
    rejoining = true;
    void rejoin().then(() => {
      rejoining = false;
    });
  }, REJOIN_AFTER_MS / 2).unref();
  consumer.on('client:close', () => clearInterval(watchdog));
}

/** Keeps the lease up to date from the group's requests. Returns whether a join or a sync awaits its answer. */
function followMembership(consumer: Consumer, lease: Lease): () => boolean {
  let awaited = 0;
  const onJoinStep = (error: Failure): void => {
    awaited--;
    if (hasCode(error, DROPPED)) lease.end();
    else if (error && !hasCode(error, ['REBALANCE_IN_PROGRESS'])) lease.joinFailed();
  };
  interceptCall(consumer, 'JoinGroup', ([, sessionMs, rebalanceMs]) => {
    awaited++;
    lease.joinSent(performance.now(), Number(sessionMs), Number(rebalanceMs));
    return onJoinStep;
  });
  interceptCall(consumer, 'SyncGroup', ([, , , , , protocol]) => {
    awaited++;
    return (error) => {
      onJoinStep(error);
      if (!error) lease.assigned(performance.now(), protocol === 'cooperative-sticky');
    };
  });
  interceptCall(consumer, 'Heartbeat', () => {
    const sentMs = performance.now();
    return (error) => {
      if (hasCode(error, DROPPED)) lease.end();
      else if (!error || hasCode(error, ['REBALANCE_IN_PROGRESS'])) lease.heartbeatAnswered(sentMs);
    };
  });
  return () => awaited > 0;
}

function holdRecordsBack(consumer: Consumer, lease: Lease): void {
  const fetch = consumer.fetch.bind(consumer);
  consumer.fetch = (options, callback) => {
    // Only a stream fetches over connections of its own. Under the new protocol there is no generation to guard.
    if (!callback || !options.connectionPool || consumer.generationId === 0) return fetch(options, callback);
    if (options.node < 0) return setTimeout(callback, LOOK_EVERY_MS, null, { responses: [] });
    const { assignments } = consumer;
    return fetch(options, function deliver(error, reply) {
      if (!reply || error) return callback(error, reply);
      // With an empty reply the stream asks again from the same offsets, for what it holds by then.
      if (consumer.assignments !== assignments || consumer.closed) callback(null, { ...reply, responses: [] });
      else if (lease.holdsAt(performance.now())) callback(null, reply);
      else setTimeout(deliver, LOOK_EVERY_MS, null, reply);
    });
  };
}
