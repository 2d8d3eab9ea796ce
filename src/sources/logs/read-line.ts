import type { Sign } from '../../diagnose/logs/sign.ts';
import { isMapping } from '../../text/shape.ts';
import { COLOUR_CODE } from '../colour-code.ts';
import { causeIn, memberIn, PATTERNS } from './patterns.ts';

/** Patterns see this much of a line, so that none can run away. */
const MOST_CHARACTERS = 4000;

const DATE = /(\d{4})[-/](\d\d)[-/](\d\d)[T ](\d\d:\d\d:\d\d)(?:[.,](\d{1,9}))?(?: ?(Z|[+-]\d\d:?\d\d)\b)?/;
/** librdkafka's `%4|1700000000.123|`, and JSON loggers' milliseconds or seconds. */
const EPOCH = /(?:%\d\||\b(?:time|timestamp|timeMillis|ts|epochSecond)=)(\d{10})\.?(\d{3})?/;
const GROUP = /groupId=([^\],\s]{1,255})|\[Group(?:Id)? ([^\]]{1,255})\]|"groupId":"([^"]{1,255})"/;
const MEMBER = /\bmemberId=(?!null)'?([^\],\s']{1,300})|"memberId":"([^"]{1,300})"/;
const CLIENT = /clientId=([^\],\s]{1,255})|\|([^|#\s]{1,255})#consumer-\d|"clientId":"([^"]{1,255})"/;

const firstCapture = (pattern: RegExp, text: string): string | undefined => text.match(pattern)?.slice(1).find(Boolean);

/** A JSON record as `key=value` text, so that the same patterns fit. Container runtimes wrap one record in another. */
function unwrapJson(line: string, depth = 0): string {
  const start = line.indexOf('{"');
  if (start < 0 || depth > 2) return line;
  let record: unknown;
  try {
    record = JSON.parse(line.slice(start));
  } catch {
    return line;
  }
  const fields = (mapping: unknown, level: number): string[] =>
    Object.entries(isMapping(mapping) && level < 3 ? mapping : {}).flatMap(([key, value]) => {
      return isMapping(value)
        ? fields(value, level + 1)
        : [`${key}=${unwrapJson(String(value).trim(), depth + 1).slice(0, MOST_CHARACTERS / 2)}`];
    });
  return `${line.slice(0, start)}${fields(record, 0).join(' , ')}`;
}

/** A time without a zone is taken as UTC. */
function timeIn(text: string): number | undefined {
  const [, year, month, day, clock, fraction = '', zone = 'Z'] = text.match(DATE) ?? [];
  const dated =
    year &&
    Date.parse(
      `${year}-${month}-${day}T${clock}.${fraction.padEnd(3, '0').slice(0, 3)}${zone.replace(/(\d\d)(\d\d)/, '$1:$2')}`,
    );
  if (dated) return dated;
  const [, seconds, ms = '0'] = text.match(EPOCH) ?? [];
  return seconds ? Number(seconds) * 1000 + Number(ms) : undefined;
}

export function readLine(raw: string, file: string, line: number): Sign | undefined {
  const text = unwrapJson(raw).slice(0, MOST_CHARACTERS).replace(COLOUR_CODE, '');
  for (const pattern of PATTERNS) {
    if (!text.includes(pattern.text)) continue;
    const match = pattern.shape?.exec(text);
    if (match === null) continue;
    const { group, member, reason = '', generation, detail } = match?.groups ?? {};
    const fromBroker = pattern.kind === 'start';
    return {
      file,
      line,
      kind: pattern.kind,
      client: pattern.client,
      wording: pattern.text,
      atMs: timeIn(text),
      group: group ?? firstCapture(GROUP, text),
      member: member ?? (fromBroker ? memberIn(reason) : (firstCapture(MEMBER, text) ?? firstCapture(CLIENT, text))),
      cause: causeIn(reason) ?? pattern.cause ?? 'unknown',
      // The broker names the generation that is ending.
      generation: generation === undefined ? undefined : Number(generation) + (fromBroker ? 1 : 0),
      detail: detail?.trim(),
    };
  }
  return undefined;
}
