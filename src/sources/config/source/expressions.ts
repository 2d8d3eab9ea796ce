// What an expression comes to without running it. The languages differ only in the rows of the tables here.

import type { Origin } from '../../../diagnose/settings/consumer-config.ts';
import { parseDuration } from '../../../text/duration.ts';
import { defaultOf } from '../unit.ts';
import type { SourceKind } from './language.ts';
import { depthOf, isMark, type Token } from './tokens.ts';

export interface Known {
  /** Go's durations are nanoseconds, and all others are milliseconds. */
  value: number | string;
  /** Left out for what the file itself settles. */
  origin?: Origin | undefined;
}

/** What an expression can refer to. */
export interface Scope {
  kind: SourceKind;
  /** A variable or a member, such as `['settings', 'timeout']`, as seen from this line. */
  named(path: string[], line: number): Known | undefined;
  /** A key that is looked up at run time. */
  lookedUp(key: string, fallback: Known | undefined): Known | undefined;
}

export const NS_IN_MS = 1e6;
const MS_IN: Record<string, number> = { milli: 1, second: 1000, minute: 60_000, hour: 3_600_000 };

/** Calls that give their argument back, as a number or as text. */
const KEEPS_ARGUMENT =
  /^((String|Integer|Long|Boolean|Number|int|bool)\.(valueOf|toString|[pP]arse\w*)|str|int|int32|int64|Number|String|parseInt|time\.(Parse)?Duration|strconv\.(Itoa|Atoi)|Convert\.ToInt32|Optional\.ofNullable)$/;
/** What may follow a value and leave it as it is. */
const KEEPS_VALUE =
  /^(toString|ToString|to(Int|Long)(OrNull)?|intValue|toMillis|TotalMilliseconds|asInt\w*|lower|strip)$/;
const DURATION = /^(?:Duration\.of|TimeSpan\.From|TimeUnit\.)(milli|second|minute|hour)\w*(?:\.toMillis)?$/i;
/** Calls that take a key, and then what to return without it. */
const LOOKS_UP = /env|(^|\.)(get(Or(Default|Else)|Property|Value|Int\w*|Long|String|Bool\w*|Duration)?|config)$/i;
/** Calls that take only a default. */
const GIVES_DEFAULT = /(^|\.)(orElse|getOrElse|default|GetValueOrDefault|[fF]ield)$/;
const FALLS_BACK = ['??', '||', '?:', 'or'];

/** The place of the last of these operators that stands in no bracket, or of the bracket that the last token closes. */
function lastOf(tokens: Token[], ...operators: string[]): number {
  let depth = 0;
  return tokens.findLastIndex((token) => {
    depth += depthOf(token);
    return depth === 0 && token.kind !== 'string' && operators.includes(token.text);
  });
}

export function argumentsIn(tokens: Token[]): Token[][] {
  const comma = lastOf(tokens, ',');
  const last = tokens.slice(comma + 1);
  return [...(comma < 0 ? [] : argumentsIn(tokens.slice(0, comma))), ...(last.length > 0 ? [last] : [])];
}

const numberIn = (known: Known | undefined): number =>
  /^-?\d+(\.\d+)?$/.test(String(known?.value)) ? Number(known?.value) : Number.NaN;

function changed(known: Known | undefined, change: (value: number) => number, other?: Known): Known | undefined {
  const value = change(numberIn(known));
  return Number.isFinite(value) ? { value, origin: known?.origin ?? other?.origin } : undefined;
}

/** Go writes a duration as `1m30s`. */
export function fromText(text: string, kind: SourceKind): Known {
  const ms = kind === 'go' && /^(\d+(ms|s|m|h))+$/.test(text) ? parseDuration(text) : undefined;
  return { value: ms === undefined ? text : ms * NS_IN_MS };
}

/** The names in `a.b()?.c["d"]`. Undefined for any other expression. */
function pathIn(tokens: Token[]): string[] | undefined {
  const text = tokens.map((each) => (each.kind === 'template' ? '"' : each.text)).join('');
  if (tokens[0]?.kind !== 'word' || !/^\w+(\(\)|[?!]*\.\w+|\[\w+\])*$/.test(text)) return undefined;
  if (tokens.some((each, at) => isMark(each, '[') && tokens[at + 1].kind !== 'string')) return undefined;
  return text.replace(/\bget([A-Z])(?=\w*\(\))/g, (_, first) => first.toLowerCase()).match(/\w+/g) ?? undefined;
}

/** Undefined for what only running the code would tell, which is never guessed. */
export function evaluate(tokens: Token[], scope: Scope): Known | undefined {
  const part = (from: number, to?: number): Known | undefined => evaluate(tokens.slice(from, to), scope);
  const [first, last] = [tokens[0], tokens.at(-1)];
  if (!last) return undefined;

  if (first.text === 'lambda' && isMark(tokens[1], ':')) return part(2);
  const [question, colon] = [lastOf(tokens, '?'), lastOf(tokens, ':')];
  if (question > 0 && colon > question) {
    // Only `x ? parse(x) : 5` has a default. Any other condition chooses between values.
    const [condition, then] = [tokens.slice(0, question), tokens.slice(question + 1, colon)];
    const tested = condition
      .map(({ text }) => text)
      .join('')
      .replace(/(!==?(null|undefined)|>0)$/, '');
    const isOwn = then
      .map(({ text }) => text)
      .join('')
      .includes(tested);
    return isOwn ? (part(question + 1, colon) ?? fallbackFor(condition, part(colon + 1))) : undefined;
  }
  if (lastOf(tokens, 'if', '==', '!=', '<', '>') > 0 && !isMark(tokens[lastOf(tokens, '>') + 1], '(')) return undefined;
  const fallback = lastOf(tokens, ...FALLS_BACK);
  if (fallback > 0) {
    const left = part(0, fallback);
    const holds = left && (left.value || tokens[fallback].text.startsWith('?'));
    return holds ? left : fallbackFor(tokens.slice(0, fallback), part(fallback + 1));
  }
  const operator = [lastOf(tokens, '+', '-'), lastOf(tokens, '*', '/')].find((at) => at > 0);
  if (operator) return combined(part(0, operator), tokens[operator].text, part(operator + 1));

  if (isMark(first, '(') && /^(int|long)$/.test(tokens[1]?.text ?? '') && isMark(tokens[2], ')')) return part(3);
  if (isMark(first, '+')) return changed(part(1), Number);
  if (isMark(last, '!')) return part(0, -1);
  if (tokens.at(-2)?.text === 'as') return part(0, -2);
  if (tokens.length === 1 && last.kind === 'string') return fromText(last.text, scope.kind);
  if (tokens.length === 1 && last.kind === 'number')
    return /^\d[\d_]*L?$/i.test(last.text) ? { value: Number(last.text.replace(/\D/g, '')) } : undefined;
  return isMark(last, ')') ? called(tokens, scope) : member(tokens, scope);
}

function combined(left: Known | undefined, sign: string, right: Known | undefined): Known | undefined {
  if (!left || !right) return undefined;
  if (sign === '+' && [left, right].some(({ value }) => typeof value === 'string'))
    return { value: `${left.value}${right.value}`, origin: left.origin ?? right.origin };
  const by = numberIn(right);
  const apply = (value: number): number =>
    sign === '*' ? value * by : sign === '/' ? Math.trunc(value / by) : sign === '+' ? value + by : value - by;
  return changed(left, apply, right);
}

/** The fallback keeps the line that gives it. */
export const asDefaultOf = (name: string, fallback: Known | undefined): Known | undefined =>
  fallback && { value: fallback.value, origin: { ...fallback.origin, ...defaultOf(name, fallback.origin?.at) } };

/** It goes by the key that `unknown` looks up, or else by its last name. */
function fallbackFor(unknown: Token[], fallback: Known | undefined): Known | undefined {
  const names = unknown.filter(({ kind, text }) => kind === 'word' && !/^(null|undefined)$/.test(text));
  const name = (unknown.find(({ kind }) => kind === 'string') ?? names.at(-1))?.text.replace(/^process\.env\./, '');
  return asDefaultOf(name ?? 'its field', fallback);
}

/** `a.b.c` as `a.b` and `c`. */
function receiverOf(tokens: Token[]): [receiver: Token[], name: string] {
  const last = tokens.at(-1) as Token;
  const dot = last.kind === 'word' ? last.text.lastIndexOf('.') : -1;
  if (dot > 0) return [[...tokens.slice(0, -1), { ...last, text: last.text.slice(0, dot) }], last.text.slice(dot + 1)];
  return [tokens.slice(0, isMark(tokens.at(-3), '?') ? -3 : -2), isMark(tokens.at(-2), '.') ? last.text : ''];
}

function member(tokens: Token[], scope: Scope): Known | undefined {
  const [receiver, name] = receiverOf(tokens);
  if (KEEPS_VALUE.test(name)) return evaluate(receiver, scope);
  if (name === 'Milliseconds' && scope.kind === 'go') return changed(evaluate(receiver, scope), (ns) => ns / NS_IN_MS);
  const path = pathIn(tokens);
  const text = path?.join('.') ?? '';
  const flag = text.match(/^(?:Boolean\.)?(true|false)$/i)?.[1];
  if (flag) return { value: flag.toLowerCase() };
  if (/^(Integer\.MAX_VALUE|Int\.MAX_VALUE|int\.MaxValue)$/.test(text)) return { value: 2 ** 31 - 1 };
  const unit = scope.kind === 'go' ? text.match(/^time\.(Milli|Second|Minute|Hour)(second)?$/)?.[1] : undefined;
  if (unit) return { value: MS_IN[unit.toLowerCase()] * NS_IN_MS };
  if (scope.kind !== 'fragment') return path && scope.named(path, tokens[0].line);
  // Outside code, a bare word is its own value.
  const word = tokens.length === 1 ? tokens[0].text : '';
  return /^(earliest|latest|range|roundrobin|cooperative-sticky|on|off)$/.test(word)
    ? { value: word.replace(/^on$/, 'true').replace(/^off$/, 'false') }
    : undefined;
}

function called(tokens: Token[], scope: Scope): Known | undefined {
  const open = lastOf(tokens, '(');
  if (open <= 0) return open === 0 ? evaluate(tokens.slice(1, -1), scope) : undefined;
  const callee = tokens.slice(0, isMark(tokens[open - 1], '>') ? Math.max(1, lastOf(tokens, '<')) : open);
  const all = argumentsIn(tokens.slice(open + 1, -1));
  if (all.length === 0) return receiverOf(callee)[1] || callee.length > 1 ? getter(callee, tokens, scope) : undefined;

  const name = callee.at(-1)?.text ?? '';
  const [first, ...others] = all.filter((each) => !isMark(each[1], '='));
  const argument = (each: Token[] | undefined): Known | undefined => evaluate(each ?? [], scope);
  const byKeyword = all.find(
    ([keyword, sign]) => /^(default(_factory)?|fallback)$/.test(keyword.text) && isMark(sign, '='),
  );
  const unit = name.match(DURATION)?.[1];
  if (unit) return changed(argument(first), (amount) => amount * MS_IN[unit.toLowerCase()]);
  if (KEEPS_ARGUMENT.test(name)) {
    const known = argument(first);
    return (!/str(ing)?\b|Itoa/i.test(name) && changed(known, Number)) || known;
  }
  if (GIVES_DEFAULT.test(name) && others.length === 0) {
    const [receiver] = receiverOf(callee);
    const given = argument(byKeyword?.slice(2) ?? first);
    return /field$/i.test(name) ? given : (argument(receiver) ?? fallbackFor(receiver, given));
  }
  if (!LOOKS_UP.test(name) || first?.length !== 1) return undefined;
  const key = first[0].kind === 'word' ? (argument(first)?.value ?? first[0].text) : first[0].text;
  // Spring takes the type before the default.
  return scope.lookedUp(
    String(key),
    argument(byKeyword?.slice(2) ?? others.find(([{ text }]) => !/\.class$/.test(text))),
  );
}

function getter(callee: Token[], call: Token[], scope: Scope): Known | undefined {
  const [, name] = receiverOf(callee);
  if (KEEPS_VALUE.test(name) || name === 'Milliseconds') return member(callee, scope);
  const path = pathIn(call);
  return path && scope.named(path, call[0].line);
}
