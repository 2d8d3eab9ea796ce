import { count } from './words.ts';

export type ErrorCode =
  | 'INVALID_INPUT'
  | 'INVALID_OVERRIDE'
  | 'LIMIT_EXCEEDED'
  | 'UNKNOWN_STRATEGY'
  | 'ASSIGNOR_FAULT'
  | 'MALFORMED_BYTES'
  | 'UNSUPPORTED_CLIENT'
  | 'UNKNOWN_GROUP'
  | 'BROKER_UNREACHABLE'
  | 'BROKER_REFUSED';

/** The keys and indexes that lead to a value in the input. */
export type Path = readonly (string | number)[];

export class KafkaRebalanceError extends Error {
  override readonly name = 'KafkaRebalanceError';
  readonly code: ErrorCode;
  readonly path: Path | undefined;
  readonly line: number | undefined;

  constructor(code: ErrorCode, message: string, detail: { path?: Path; line?: number; cause?: unknown } = {}) {
    super(message, detail.cause === undefined ? undefined : { cause: detail.cause });
    this.code = code;
    this.path = detail.path;
    this.line = detail.line;
  }

  /** The command and the library are bundled apart, and a custom assignor brings the library's copy of this class. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    // biome-ignore lint/complexity/noThisInStatic: a subclass inherits this, and must match only its own errors.
    const { prototype } = this;
    if (!(value instanceof Error)) return false;
    return prototype === KafkaRebalanceError.prototype
      ? value.name === 'KafkaRebalanceError' && 'code' in value
      : Object.prototype.isPrototypeOf.call(prototype, value);
  }
}

export function invalid(message: string, path?: Path): KafkaRebalanceError {
  return new KafkaRebalanceError('INVALID_INPUT', message, { path });
}

/** An error that names its place as compilers do. */
export function invalidAt(
  file: string,
  line: number | undefined,
  message: string,
  code: ErrorCode = 'INVALID_INPUT',
): KafkaRebalanceError {
  return new KafkaRebalanceError(code, `${file}${line ? `:${line}` : ''}: ${message}`, { line });
}

export function checkLimit(amount: number, limit: number, what: string, path?: Path, unit = ''): void {
  if (amount <= limit) return;
  throw new KafkaRebalanceError(
    'LIMIT_EXCEEDED',
    `${count(amount)} ${what} is past the limit of ${count(limit)}${unit && ` ${unit}`}.`,
    {
      path,
    },
  );
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** For what must hold whatever the input is. A failure is a fault of this package. */
export function assert(holds: unknown, invariant: string): asserts holds {
  if (!holds) throw new Error(`kafka-rebalance broke its own rule that ${invariant}. Please report this.`);
}
