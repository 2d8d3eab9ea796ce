import { COLOUR_CODE } from '../colour-code.ts';
import { CONTAINER_PREFIX } from './speaker.ts';

/** How far the lines of one entry are followed, in characters. */
export const ENTRY_BEHIND = 12_000;
export const ENTRY_AHEAD = 3000;

/** Of an object that is printed over several lines. */
const FIELD = /^\s+"?[\w@.]{1,60}"?: /;
const STRING_GOES_ON = /^\s+['"]/;
/** Of a stack trace, or of a message that .NET puts under its header. */
const UNDER_A_HEADER = /^(?:\s|$|Caused by: |Traceback |[\w.$]{0,200}(?:Exception|Error)\b)/;

const bare = (line: string): string => line.replace(COLOUR_CODE, '').replace(CONTAINER_PREFIX, '');

/** Whether a line is the `stack` field of an object that is printed over several lines, or goes on with a string. */
export const isOfStackOrString = (line: string): boolean => /^\s+(?:"?stack"?: |['"](?!\w{1,60}": ))/.test(bare(line));

/** The header and the fields of the entry that a line is part of, which may hold its time, group and client. */
export function restOfEntry(text: string, start: number, end: number): string {
  const parts: string[] = [];
  for (let at = start, line = bare(text.slice(start, end)); UNDER_A_HEADER.test(line) && at > 0; ) {
    const from = at > 1 ? text.lastIndexOf('\n', at - 2) + 1 : 0;
    if (start - from > ENTRY_BEHIND) break;
    line = bare(text.slice(from, at - 1));
    if (FIELD.test(line) || !UNDER_A_HEADER.test(line)) parts.push(line);
    at = from;
  }
  for (let at = end + 1, to = text.indexOf('\n', at); to >= 0 && to - end <= ENTRY_AHEAD; to = text.indexOf('\n', at)) {
    const line = bare(text.slice(at, to));
    if (FIELD.test(line)) parts.push(line);
    else if (!STRING_GOES_ON.test(line)) break;
    at = to + 1;
  }
  return parts.join('\n');
}
