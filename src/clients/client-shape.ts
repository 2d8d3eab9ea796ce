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
