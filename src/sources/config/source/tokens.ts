import { refractor } from 'refractor/core';
import csharp from 'refractor/csharp';
import go from 'refractor/go';
import java from 'refractor/java';
import kotlin from 'refractor/kotlin';
import python from 'refractor/python';
import type { SourceKind } from './language.ts';

export interface Token {
  /** A `word` is a name with its dots, and a `template` is a string with code in it. */
  kind: 'word' | 'string' | 'template' | 'number' | 'mark';
  /** Of a string, without its quotes. */
  text: string;
  line: number;
}

interface Highlighted {
  type: string;
  content: Stream;
}
type Stream = string | Highlighted | (string | Highlighted)[];

const prism = refractor as unknown as {
  languages: Record<string, Record<string, unknown>>;
  tokenize(text: string, grammar: object): (string | Highlighted)[];
};
for (const language of [csharp, go, java, kotlin, python]) refractor.register(language);

const isComment = (type: string): boolean => type === 'comment';
const isString = (type: string): boolean => /string|^char$/.test(type);

/** Only a language's comments and strings need its grammar. Between them, words and marks are alike in all. */
function grammarOf(kind: SourceKind): object {
  const { languages } = prism;
  if (kind === 'fragment')
    return { comment: [languages.clike.comment, languages.python.comment].flat(), string: languages.clike.string };
  if (kind === 'javascript')
    return {
      comment: languages.clike.comment,
      'interpolation-string': { pattern: /`[^`]*`/, greedy: true },
      string: languages.clike.string,
    };
  const rules = Object.entries(languages[kind === 'scala' ? 'java' : kind]);
  // C#'s rule for $"…" takes quadratic time on one that is not closed. Its $ shows anyway that it is no constant.
  return Object.fromEntries(
    rules.filter(([type]) => (isComment(type) || isString(type)) && type !== 'interpolation-string'),
  );
}

const textOf = (stream: Stream): string =>
  typeof stream === 'string' ? stream : Array.isArray(stream) ? stream.map(textOf).join('') : textOf(stream.content);

const IN_CODE = /(\n)|(\d\w*(?:\.\d\w*)?)|([a-z_]\w*(?:\.[a-z_]\w*)*)|:=|::|->|=>|\?[?:]|\|\||[=!<>]==?|\S/gi;
/** HOCON's keys and bare values have dashes. */
const IN_FRAGMENT = /(\n)|(\d\w*(?:\.\d\w*)?)|([a-z_][\w-]*(?:\.[a-z_][\w-]*)*)|:=|->|=>|\S/gi;

/** Without comments. The code is never run. */
export function tokensOf(text: string, kind: SourceKind): Token[] {
  const tokens: Token[] = [];
  let line = 1;
  for (const part of prism.tokenize(text, grammarOf(kind))) {
    const raw = textOf(part);
    if (typeof part === 'string') {
      for (const [each, newline, number, word] of raw.matchAll(kind === 'fragment' ? IN_FRAGMENT : IN_CODE)) {
        if (newline) line++;
        else tokens.push({ kind: number ? 'number' : word ? 'word' : 'mark', text: each, line });
      }
      continue;
    }
    if (isString(part.type)) {
      const isTemplate = part.type.includes('interpolation') || (kind === 'kotlin' && raw.includes('$'));
      tokens.push({ kind: isTemplate ? 'template' : 'string', text: raw.replace(/^[\w@$]*["'`]+|["'`]+$/g, ''), line });
    }
    line += raw.split('\n').length - 1;
  }
  return tokens;
}

export const isMark = (token: Token | undefined, ...marks: string[]): boolean =>
  token?.kind === 'mark' && marks.includes(token.text);

/** How many brackets it opens. */
export const depthOf = (token: Token): number =>
  isMark(token, '(', '[', '{') ? 1 : isMark(token, ')', ']', '}') ? -1 : 0;

/** No setting's value is longer. */
const MOST_TOKENS = 80;

/** The expression that starts here: up to a comma, a closing bracket or the end of its statement. */
export function expressionAt(tokens: Token[], from: number): Token[] {
  let [at, depth] = [from, 0];
  for (; at < tokens.length && at < from + MOST_TOKENS; at++) {
    const [previous, token] = [tokens[at - 1], tokens[at]];
    const goesOn = [previous, token].some((each) =>
      isMark(each, '+', '*', '/', '.', '?', ':', '|', '&', '??', '?:', '||'),
    );
    if (depth === 0 && (isMark(token, ',', ';', ')', ']', '}') || (at > from && token.line > previous.line && !goesOn)))
      break;
    depth += depthOf(token);
  }
  return tokens.slice(from, at);
}
