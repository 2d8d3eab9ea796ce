/** How a client reads one setting's text. */
export interface Syntax<Value> {
  /** Undefined for a text that the client refuses. */
  read(text: string): Value | undefined;
  /** Finishes "must be". */
  expected: string;
  /** Where the client has a word of its own for a value. */
  write?(value: Value): string | undefined;
}

export const MAX_INT32 = 2 ** 31 - 1;

export function whole(least: number, most = MAX_INT32, parse = plainInteger): Syntax<number> {
  const range = most >= Number.MAX_SAFE_INTEGER ? `, ${least} or more` : ` from ${least} to ${most}`;
  return {
    expected: `a whole number${range}`,
    read(text) {
      const value = parse(text);
      return value >= least && value <= most ? value : undefined;
    },
  };
}

function plainInteger(text: string): number {
  return /^[+-]?\d+$/.test(text) ? Number(text) : Number.NaN;
}

/** The first word for a value is the one that advice writes. */
export function oneOf<Value>(words: Record<string, Value>, letterCase: 'any case' | 'exact'): Syntax<Value> {
  const entries = Object.entries(words);
  const write = (value: Value): string | undefined => entries.find(([, each]) => each === value)?.[0];
  return {
    expected: [...new Set(entries.map(([, value]) => write(value)))].join(' or '),
    read: (text) => entries.find(([word]) => word === (letterCase === 'exact' ? text : text.toLowerCase()))?.[1],
    write,
  };
}

export function matching(pattern: RegExp, expected: string): Syntax<string> {
  return { expected, read: (text) => (pattern.test(text) ? text : undefined) };
}

export function either<Value>(first: Syntax<Value>, second: Syntax<Value>): Syntax<Value> {
  return { ...first, read: (text) => first.read(text) ?? second.read(text) };
}

export const FLAG = oneOf({ true: true, false: false }, 'any case');
export const PROTOCOL = oneOf({ classic: 'classic', consumer: 'consumer' }, 'any case');
export const NAME = matching(/^\S*$/, 'a name');

export const NAMES: Syntax<string[]> = {
  expected: 'one or more strategies, with commas between them',
  read(text) {
    const names = text.split(/\s*,\s*/).filter(Boolean);
    return names.length > 0 && names.every((name) => /^[\w.$-]+( sticky| robin)?$/i.test(name)) ? names : undefined;
  },
};

export const words = (text: string): string[] => text.trim().split(/\s+/);
