// Every place in a file that gives a name its value, in whichever way the language writes that.

import type { SourceKind } from './language.ts';
import { expressionAt, isMark, type Token } from './tokens.ts';

export interface Definition {
  /** A `field` is set through `this`, and a `member` in a literal, in a call or through another object. */
  form: 'constant' | 'variable' | 'parameter' | 'field' | 'member';
  /** Empty where it has none that could be read. */
  value: Token[];
  /** The key that a framework fills it from. */
  key?: string | undefined;
  line: number;
  /** The names of the calls, blocks and objects that it stands in, from the outermost in. */
  within: string[];
  /** Of a parameter, how many others a call gives before it. */
  position: number;
  /** The function that it belongs to. */
  local: Lines | undefined;
}

export interface Lines {
  name: string;
  from: number;
  to: number;
}

const DECLARES = /^(def|fun|func|function|class|record|constructor)$/;
const IS_NO_FUNCTION = /^(if|for|foreach|while|switch|when|catch|try|using|lock|synchronized)$/;
/** Their parameters are the fields of a class. */
const HOLDS_FIELDS = /^(class|record)$/;
const TAG_DEFAULT = /(?:\b(?:env-?)?default:"|[,;] ?default=)([^",]*)/i;
const MOST_DEPTH = 20;

/** The brackets that open a function's parameters. */
function signaturesIn(tokens: Token[], kind: SourceKind): Set<number> {
  const [signatures, open] = [new Set<number>(), [] as number[]];
  for (const [at, token] of tokens.entries()) {
    if (isMark(token, '(')) open.push(at);
    const start = isMark(token, ')') ? open.pop() : undefined;
    if (start === undefined) continue;
    const [keyword = '', name = ''] = [tokens[start - 2]?.text, tokens[start - 1]?.text];
    const isByShape =
      /^(java|csharp|javascript)$/.test(kind) &&
      /^(\{|=>|:|throws)$/.test(tokens[at + 1]?.text ?? '') &&
      !/^(\?|new)$/.test(keyword);
    const isGoMethod = kind === 'go' && keyword === ')' && /^\w+$/.test(name);
    if (
      DECLARES.test(keyword) ||
      DECLARES.test(name) ||
      isGoMethod ||
      (isByShape && !IS_NO_FUNCTION.test(name) && !name.includes('.'))
    )
      signatures.add(start);
  }
  return signatures;
}

/** Spring's `${key:default}`, which Kotlin writes after a backslash. */
export function placeholderIn(text: string): { key?: string; fallback?: string } {
  return text.match(/^\\?\$\{(?<key>[\w.-]+)(?::(?<fallback>[^${}]*))?\}$/)?.groups ?? {};
}

/** What an annotation such as `@Value("${key:500}")` gives the declaration that follows it. */
function annotationAt(tokens: Token[], at: number): { name: Token; key?: string; value: Token[] } | undefined {
  if (!isMark(tokens[at - 1], '@', ':') || !/^(Value|DefaultValue|ConfigProperty)$/.test(tokens[at].text))
    return undefined;
  const call = tokens.slice(at, at + 30);
  const end = call.findIndex((token) => isMark(token, ')'));
  const after = call.slice(end + 1);
  const name = after.find((token, next) => token.kind === 'word' && isMark(after[next + 1], ';', ',', ')', '=', ':'));
  const strings = call.slice(0, end).filter(({ kind }) => kind === 'string' || kind === 'template');
  if (end < 0 || !name || strings.length === 0) return undefined;
  const argument = (keyword: string): string | undefined =>
    strings.find((each) => call[call.indexOf(each) - 2]?.text === keyword)?.text;
  const { key = argument('name'), fallback } = placeholderIn(strings[0].text);
  const text = fallback ?? (tokens[at].text === 'DefaultValue' ? strings[0].text : argument('defaultValue'));
  return { name, key, value: text ? [{ ...name, kind: 'string', text }] : [] };
}

/** Where the value starts in `a = 1`, `a := 1`, `a: Int = 1`, Go's `a int = 1` and C#'s `A { get; set; } = 1`. */
function assignedAt(tokens: Token[], at: number, kind: SourceKind): number | undefined {
  const [previous, next] = [tokens[at - 1], tokens[at + 1]];
  if (previous?.line === tokens[at].line && isMark(previous, ':', '|') && kind !== 'go') return undefined;
  const typed =
    kind === 'go' ? /^(\w[\w.]* )?:?= / : /^(: [\w.]+ ([[<|?] [\w .,"[\]>|]*|\? )?|\{ get ; (\w+ ; )?\} )?= /;
  if (!isMark(next, '=', ':=', ':', '{') && kind !== 'go') return undefined;
  if (
    kind === 'go' &&
    previous?.line === tokens[at].line &&
    previous.kind === 'word' &&
    !/^(var|const|if)$/.test(previous.text)
  )
    return undefined;
  const rest = tokens.slice(at + 1, at + 12).filter(({ line }) => line === tokens[at].line);
  const lead = `${rest.map(({ kind: each, text }) => (each === 'string' ? '"' : text)).join(' ')} `.match(typed)?.[0];
  return lead === undefined ? undefined : at + lead.split(' ').length;
}

export function definitionsIn(tokens: Token[], text: string, kind: SourceKind): Map<string, Definition[]> {
  const definitions = new Map<string, Definition[]>();
  const signatures = signaturesIn(tokens, kind);
  const indents = text.split('\n').map((line) => line.search(/\S|$/));
  const open: { name: string; mark: string; isSignature: boolean; position: number }[] = [];
  /** Indentation shows where a function ends, in Python and in formatted code of any other language. */
  const functions: (Lines & { depth: number })[] = [];
  const annotated = new Set<Token>();

  for (const [at, token] of tokens.entries()) {
    const { line } = token;
    const [previous, next] = [tokens[at - 1], tokens[at + 1]];
    for (let last = functions.at(-1); last && previous.line < line; last = functions.at(-1)) {
      if (open.length > last.depth || indents[line - 1] > indents[last.from - 1] || isMark(token, '{')) break;
      last.to = line - 1;
      functions.pop();
    }
    if (isMark(token, '(', '[', '{')) {
      const name = tokens[at - (isMark(previous, '=', ':') ? 2 : 1)]?.text ?? '';
      if (signatures.has(at) && !HOLDS_FIELDS.test(tokens[at - 2]?.text ?? '') && functions.at(-1)?.from !== line)
        functions.push({ name, from: line, to: Infinity, depth: open.length });
      open.push({ name, mark: token.text, isSignature: signatures.has(at), position: 0 });
    } else if (isMark(token, ')', ']', '}')) open.pop();
    else if (isMark(token, ',') && open.length > 0 && !/^(self|cls)$/.test(previous.text))
      open[open.length - 1].position++;
    if ((token.kind !== 'word' && token.kind !== 'string') || annotated.has(token)) continue;

    const define = (written: string, form: Definition['form'], value: Token[], key?: string): void => {
      const [name, owner] = written.split('.').reverse();
      const within = [...open.slice(-MOST_DEPTH).map((each) => each.name), ...(owner ? [owner] : [])];
      const own = owner === undefined ? form : /^(this|self|cls)$/.test(owner) ? 'field' : 'member';
      const position = open.slice(-2).find((each) => each.isSignature)?.position ?? 0;
      if (!definitions.has(name)) definitions.set(name, []);
      definitions.get(name)?.push({ form: own, value, key, line, within, position, local: functions.at(-1) });
    };
    const { isSignature, mark } = open.at(-1) ?? {};
    const isListed = isMark(previous, '(', ',', '{');
    const annotation = annotationAt(tokens, at);
    const valueAt = token.kind === 'word' ? assignedAt(tokens, at, kind) : undefined;
    const tag =
      kind === 'go' &&
      previous?.line < line &&
      tokens[at + 2]?.kind === 'string' &&
      tokens[at + 2].text.match(TAG_DEFAULT);
    if (annotation) {
      annotated.add(annotation.name);
      define(annotation.name.text, isSignature ? 'parameter' : 'variable', annotation.value, annotation.key);
    } else if (tag) define(token.text, 'variable', [{ ...token, kind: 'string', text: tag[1] }]);
    else if (isSignature || open.at(-2)?.isSignature) {
      if (valueAt || isListed || isMark(next, ',', ')', ':'))
        define(token.text, 'parameter', valueAt ? expressionAt(tokens, valueAt) : []);
    } else if (valueAt) {
      const before = tokens.slice(Math.max(0, at - 3), at).filter((each) => each.line === line);
      const isConstant =
        /^[A-Z][A-Z\d_]+$/.test(token.text) ||
        [...before.map((each) => each.text), open.at(-1)?.name].some((word = '') => /^(final|const|val)$/.test(word));
      const isArgument = isListed && (mark === '(' ? kind !== 'go' : kind === 'csharp');
      // In Go's `a, b := f()`, the value is that of the first.
      const value = kind === 'go' && isMark(previous, ',') ? [] : expressionAt(tokens, valueAt);
      const isDestructured =
        kind === 'javascript' &&
        isListed &&
        mark === '{' &&
        isMark(next, '=') &&
        /^(const|let|var)$/.test(open.at(-1)?.name ?? '');
      if (isDestructured) define(token.text, 'parameter', value);
      else define(token.text, isArgument ? 'member' : isConstant ? 'constant' : 'variable', value);
    } else if (isListed && isMark(next, ':')) define(token.text, 'member', expressionAt(tokens, at + 2));
    else if (kind === 'go' && isMark(next, ',') && isMark(tokens[at + 3], ':=', '='))
      define(token.text, 'variable', expressionAt(tokens, at + 4));
    // It changes in place, or is handed out to be changed.
    else if ((isMark(next, '+', '-', '*', '/') && isMark(tokens[at + 2], '=', next.text)) || isMark(previous, '&'))
      define(token.text, 'variable', []);
  }
  return definitions;
}
