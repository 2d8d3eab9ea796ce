import type { Failure } from '../../membership/messages.ts';

export interface KafkaJsError extends Error {
  type?: string;
  retriable?: boolean;
  memberId?: string;
}

const errorOf = (message: string, fields: Partial<KafkaJsError>): KafkaJsError =>
  Object.assign(new Error(message), { name: 'KafkaJSProtocolError', retriable: false, ...fields });

/** KafkaJS commits, stops its fetchers and joins on an error of either type. */
export const mustRejoin = (): Error =>
  errorOf("This member's partitions are changing", { type: 'REBALANCE_IN_PROGRESS' });
export const isOut = (): Error => errorOf('This member is no longer in the group', { type: 'ILLEGAL_GENERATION' });

/** KafkaJS does not restart after this one. */
export const fatal = (message: string): Error => errorOf(message, { name: 'KafkaJSNonRetriableError' });

/** Undefined for an error that will not pass. */
export function failureOf({ type, retriable, name }: KafkaJsError): Failure | undefined {
  if (type === 'REBALANCE_IN_PROGRESS' || type === 'ILLEGAL_GENERATION' || type === 'UNKNOWN_MEMBER_ID') return type;
  return (type !== undefined && retriable === false) || name === 'KafkaJSSASLAuthenticationError'
    ? undefined
    : 'unreachable';
}

/** KafkaJS restarts after an error that it may retry. */
export const unreachable = (cause: Error): Error =>
  errorOf(`The group's coordinator has not answered for a whole session: ${cause.message}`, {
    name: 'KafkaJSError',
    retriable: true,
  });

/** Trying again would fail again, and keep the whole group waiting. */
export const assignorFailed = (error: unknown): Error =>
  Object.assign(error instanceof Error ? error : new Error(String(error)), {
    type: 'ASSIGNOR_FAILED',
    retriable: false,
  });
