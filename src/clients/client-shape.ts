import { KafkaRebalanceError } from '../text/error.ts';

/** The plug-ins wrap internals that a client may change in any release. Failing now beats failing in a rebalance. */
export function requireMethods(target: unknown, names: readonly string[], tested: string): void {
  const missing = names.find((name) => typeof (target as Record<string, unknown> | undefined)?.[name] !== 'function');
  if (missing !== undefined) throw unsupportedClient(missing, tested);
}

export function unsupportedClient(missing: string, tested: string): KafkaRebalanceError {
  const message = `this plug-in needs a consumer of ${tested}, and this one has no ${missing}. Install that version.`;
  return new KafkaRebalanceError('UNSUPPORTED_CLIENT', message);
}

const FIRST_STATIC_JOIN_VERSION = 5;

/** An older JoinGroup has no field for the instance id. The member would be dynamic without a word, and yet never leave. */
export function refuseStaticBelow(joinVersion = 0): void {
  if (joinVersion >= FIRST_STATIC_JOIN_VERSION) return;
  throw new KafkaRebalanceError(
    'BROKER_REFUSED',
    `An instance id needs JoinGroup version ${FIRST_STATIC_JOIN_VERSION}, which came with Kafka 2.3, and this broker offers version ${joinVersion}. Remove the instance id, or upgrade the broker.`,
  );
}
