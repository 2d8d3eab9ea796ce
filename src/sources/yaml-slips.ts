export interface Slip {
  line: number | undefined;
  message: string;
}

/** A slip this far above the place where the parser gave up is still found. */
const MOST_LINES_BACK = 2000;
const QUOTED_OR_COMMENT = /(?<=^|[\s[{,:-])(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')|(?<=^|\s)#.*/g;
const CLOSERS: Record<string, string> = { '[': ']', '{': '}' };
const indentOf = (line: string): number => line.search(/\S/);

const IN_PLAIN_WORDS: [RegExp, string][] = [
  [/duplicated mapping key/, 'this key is there twice. Keep one.'],
  [/tab character/, 'this line is indented with a tab. Use spaces.'],
  [/missed comma/, 'a comma is missing before this entry.'],
  [/unidentified alias/, 'this alias names no anchor above it. If it is text, put it in quotes.'],
  [/unknown tag/, 'a value starts with "!". Put it in quotes.'],
  [/escape sequence|hexadecimal/, 'a backslash in double quotes starts an escape. Double it, or use single quotes.'],
];

/**
 * A parser blames the line where it can go no further, which is seldom the one with the slip. This looks above that for
 * the slips that people make. No message quotes the text, which may hold a password.
 */
export function locateSlip(text: string, reason: string, blamed: number | undefined): Slip {
  const lines = text.split(/\r\n?|\n/, (blamed ?? 0) + MOST_LINES_BACK);
  const line = blamed && lines.slice(0, blamed).findLastIndex((each) => each.trim() !== '') + 1;
  const plain = IN_PLAIN_WORDS.find(([pattern]) => pattern.test(reason))?.[1];
  if (plain && !/comma/.test(reason)) return { line, message: plain };
  const found = line ? firstSlip(withoutText(lines), line) : undefined;
  return (
    found ?? {
      line,
      message:
        plain ??
        'this line does not fit those above it. Check its indent, and quote a value that holds ": " or starts with a sign.',
    }
  );
}

/** Quoted values become one letter, and comments and block scalars go. */
function withoutText(lines: string[]): string[] {
  let scalarBelow = Infinity;
  return lines.map((line) => {
    if (line.trim() === '' || indentOf(line) > scalarBelow) return '';
    const bare = line
      .slice(0, 100_000)
      .replace(QUOTED_OR_COMMENT, (match) => (match[0] === '#' ? '' : 'x'))
      .trimEnd();
    scalarBelow = /[:-] +[|>][+-]?\d?$/.test(bare) ? indentOf(line) : Infinity;
    return bare;
  });
}

function firstSlip(lines: string[], blamed: number): Slip | undefined {
  const open: { bracket: string; line: number; indent: number }[] = [];
  const unclosed = (): Slip => {
    const { bracket, line } = open[open.length - 1];
    return { line, message: `the "${bracket}" on this line is never closed. Add "${CLOSERS[bracket]}".` };
  };
  const isJson = /^\s*[[{]/.test(lines.find(Boolean) ?? '');
  for (const [at, text] of lines.entries()) {
    const line = at + 1;
    if (open.length === 0 && line > blamed) return undefined;
    if (text === '' || /^(---|\.\.\.)/.test(text)) continue;
    const isOutdented = open.length > 0 && indentOf(text) <= open[open.length - 1].indent && !/^\s*[\]}]/.test(text);
    if (isOutdented && (!isJson || open[open.length - 1].indent > 0)) return unclosed();
    if (/(^|[:,[{-])\s*["']/.test(text)) return { line, message: 'a quote on this line is never closed.' };
    const starts = open.length > 0 ? 0 : text.search(/(?<=^\s*|[:-] +|&\S+ +)[[{]/);
    if (starts < 0 && line >= blamed - MOST_LINES_BACK && lacksColon(lines, at))
      return {
        line,
        message: /\S:\S/.test(text)
          ? 'a space is missing after the colon on this line.'
          : 'a colon is missing after the key on this line.',
      };
    for (const [bracket] of starts < 0 ? [] : text.slice(starts).matchAll(/[[\]{}]/g)) {
      if (CLOSERS[bracket]) open.push({ bracket, line, indent: indentOf(text) });
      else if (open.length === 0) return { line, message: `the "${bracket}" on this line closes nothing.` };
      else if (CLOSERS[open[open.length - 1].bracket] !== bracket) return unclosed();
      else open.pop();
    }
  }
  return open.length > 0 ? unclosed() : undefined;
}

/** Plain words where a key belongs: beside keys or above them, and not the rest of a long value. */
function lacksColon(lines: string[], at: number): boolean {
  const hasKey = (text = ''): boolean => /:( |$)/.test(text);
  const text = lines[at];
  if (hasKey(text)) return /^\s*(- +)?[\w.-]+ +[[{]/.test(text);
  const [above, below] = [
    lines.slice(Math.max(0, at - 50), at).findLast(Boolean),
    lines.slice(at + 1, at + 50).find(Boolean),
  ];
  const column = text.search(/[^\s-]/);
  const opensBlock = below !== undefined && indentOf(below) >= column && (hasKey(below) || /^\s*- /.test(below));
  if (/^\s*-( |$)/.test(text)) return column > 0 && opensBlock;
  return opensBlock || above === undefined || column <= above.search(/[^\s-]/);
}
