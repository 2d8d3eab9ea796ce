import type { LogEvent } from '../../diagnose/logs/log-event.ts';
import { KAFKA_ERRORS, type KafkaErrorName, OF_KAFKA } from '../../profiles/logs/kafka-errors.ts';
import type { LogEventKind, LogPattern } from '../../profiles/logs/pattern.ts';
import { PATTERNS } from '../../profiles/logs/patterns.ts';
import type { Client } from '../../profiles/profile.ts';
import { isMapping } from '../../text/shape.ts';
import { COLOUR_CODE } from '../colour-code.ts';
import { isOfStackOrString } from './entry.ts';
import { errorIn, isDescribed } from './error-names.ts';
import { causeIn, gistOf, memberIn, membersIn } from './reasons.ts';
import { clientIn, isOfBroker, isOfNoMember, mayBeOfNoMember, processOf, roleIn } from './speaker.ts';
import { loggersTimeIn, timeIn } from './time.ts';

/** Patterns see this much of a line, so that none can run away. */
export const MOST_CHARACTERS = 4000;

/** `name=value`, `name: value` or `"name":"value"`, but no parameter of a URL or a form. */
const field = (names: string): string =>
  String.raw`\b(?<![?&])(?:${names})"?(?:=|: ?)['"]?(?![^\s&]{0,300}&\w{1,60}=)([^\],\s'"}]{1,300})`;
const GROUP = new RegExp(
  String.raw`${field('[gG]roupId|group_id')}|\[Group(?:Id)? ([^\]]{1,255})\]|(?:Group member \(|access group: (?!Group )|failed for group )([\w.-]{1,255})|(?:[;,] group: | group="?| Group "|"group": ?")([^\s,"]{1,255})`,
);
const MEMBER = new RegExp(field('memberId(?!=null)|member_id'));
const CLIENT = new RegExp(String.raw`${field('clientId')}|[|'"=]([^|#\s'"=]{1,255}#consumer-\d{1,9})`);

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
      if (isMapping(value) && Object.keys(value).length === 0) return `${key}={}`;
      return isMapping(value)
        ? fields(value, level + 1)
        : [`${key}=${unwrapJson(String(value).trim(), depth + 1).slice(0, MOST_CHARACTERS / 2)}`];
    });
  return `${line.slice(0, start)}${fields(record, 0).join(' , ')}`;
}

type Meaning = LogPattern & {
  client?: Client | undefined;
  isOfBroker: boolean;
  groups?: Record<string, string> | undefined;
};

/** What an error's name can make of a sentence that says less. */
const SHARPER: Partial<Record<LogEventKind, LogEventKind[]>> = {
  fatal: ['instance-fenced', 'no-common-strategy'],
  'coordinator-unreachable': ['coordinator-moved'],
  'broker-unreachable': ['refused'],
  aside: ['coordinator-moved'],
};

function sentenceIn(text: string): Meaning | undefined {
  for (const pattern of PATTERNS) {
    const match = text.includes(pattern.text) && pattern.shape?.exec(text);
    if (match !== false && match !== null) return { ...pattern, isOfBroker: !pattern.client, groups: match?.groups };
  }
  return undefined;
}

/** For a line that has an error and no known sentence. A broker names the errors of its answers too, which are its clients' affair. */
function meaningOf(name: KafkaErrorName, text: string, entry: string): Meaning | undefined {
  const { kind, inCommit = kind, needs, isCommonName } = KAFKA_ERRORS[name];
  if (needs && !needs.test(entry)) return undefined;
  if (isCommonName && !isDescribed(name, text) && !OF_KAFKA.test(entry) && !clientIn(entry)) return undefined;
  if (kind === 'offsets-topic-failed') return { text: name, kind, isOfBroker: true };
  if (isOfBroker(entry) || ((needs || kind === 'refused') && mayBeOfNoMember(entry))) return undefined;
  const isOfCommit = /commit/i.test(text);
  return {
    text: name,
    kind: isOfCommit ? inCommit : kind,
    ...(isOfCommit && { trait: 'fails-commit' }),
    client: clientIn(entry),
    isOfBroker: false,
  };
}

/** A line gives one event for each member that it is about, and undefined if it is not understood. `restOfEntry` is asked only if it may be. */
export function readLine(raw: string, file: string, line: number, restOfEntry: () => string): LogEvent[] | undefined {
  const text = unwrapJson(raw).slice(0, MOST_CHARACTERS).replace(COLOUR_CODE, '');
  const sentence = sentenceIn(text);
  // A handler's error can name any error, group or member, so an entry that quotes one is not searched.
  const searched = sentence?.quotesHandler ? '' : text;
  const error = sentence?.isOfBroker ? undefined : errorIn(searched);
  if (!sentence && !error) return undefined;
  const rest = restOfEntry().slice(0, MOST_CHARACTERS);
  if (isOfStackOrString(raw) && sentenceIn(rest)?.quotesHandler) return [];
  const whole = `${text}\n${rest}`;
  const entry = searched && whole;
  const named = error && meaningOf(error, text, entry);
  const meaning = sentence ?? named;
  if (!meaning) return undefined;
  const { client, isOfBroker, quotesHandler } = meaning;
  if (!isOfBroker && isOfNoMember(searched)) return [];
  const { group, member, members, reason = '', generation, detail, topic, partition, offset } = meaning.groups ?? {};
  const told = named && SHARPER[meaning.kind]?.includes(named.kind) ? named.kind : meaning.kind;
  // A call to rejoin that ends the program is no ordinary one.
  const kind = told === 'saw' && /\bFATAL\b/.test(text) ? 'fatal' : told;
  const namedGroup = group ?? firstCapture(GROUP, entry);
  const event: LogEvent = {
    file,
    line,
    kind,
    process: processOf(file, raw.replace(COLOUR_CODE, '')),
    isOfBroker,
    role: roleIn(entry),
    client,
    marker: meaning.text,
    trait: meaning.trait,
    error: named && error,
    isFirstJoin: false,
    atMs: quotesHandler ? loggersTimeIn(whole, meaning.text) : timeIn(entry),
    group: namedGroup === 'null' ? undefined : namedGroup,
    member: member ?? (isOfBroker ? memberIn(reason) : (firstCapture(MEMBER, entry) ?? firstCapture(CLIENT, entry))),
    cause: (reason && causeIn(reason)) || (meaning.cause ?? 'unknown'),
    // The broker names the generation that is ending.
    generation: generation === undefined ? undefined : Number(generation) + (kind === 'start' ? 1 : 0),
    detail: detail?.trim() ?? (reason ? gistOf(reason) : undefined),
    place:
      topic === undefined
        ? undefined
        : { topic, partition: Number(partition), offset: offset === undefined ? undefined : Number(offset) },
  };
  return members === undefined ? [event] : membersIn(members).map((each) => ({ ...event, member: each }));
}
