import { about, type Problem } from '../../advice/finding.ts';
import { act } from '../../advice/remedy.ts';
import { type ConsumerConfig, fitsAnyClient, type ReadSettings } from '../../diagnose/settings/consumer-config.ts';
import type { Client } from '../../profiles/profile.ts';
import { KafkaRebalanceError } from '../../text/error.ts';
import { lineAt } from '../line-numbers.ts';
import { layerApplications } from './applications.ts';
import { findConsumers } from './consumers.ts';
import { readUnits } from './formats/units.ts';
import type { Neighbours } from './neighbours.ts';
import { distinct } from './services/distinct.ts';
import { joinServices } from './services/join.ts';
import { nameInFolder } from './services/names.ts';
import { withOtherParts } from './services/parts.ts';
import type { Unit } from './unit.ts';

/** A longer file is searched only for Java's dump. */
export const MOST_CHARACTERS = 16 * 2 ** 20;
/** Names that only a Kafka consumer has. */
export const CONSUMER_KEY =
  /max[._-]?poll[._-]?(records|interval)|(session[._-]timeout|heartbeat[._-]interval)\.ms|auto[._-]?offset[._-]?reset|enable[._-]?auto[._-]?commit|partition[._-]?assignment[._-]?strategy|group[._-]?instance[._-]?id|kafka[._-]consumer[._-]group(?!s\b)/i;
/** Where nothing could be read, these show a consumer too. */
const CONSUMER_SHAPE =
  /kafka["']?:[\s\S]{0,2000}?\bconsumer["']?:|\.consumer\(|\bKafkaConsumer\(|\bgroup\.id["']?\s*[=:]|\bsessionTimeout\b/i;
/** A deciding key beside a number and outside a comment, in any language. */
const SET_KEY =
  /^(?![ \t]*(#|\/[/*]|\*|--|;|<!--)).{0,200}?(?<![\w.])(max\.poll\.(records|interval\.ms)|(session\.timeout|heartbeat\.interval)\.ms)["']?[ \t]*(=>|[=:,])[ \t]*["']?\d/m;
const showsConsumer = (text: string): boolean => CONSUMER_KEY.test(text) || CONSUMER_SHAPE.test(text);
const DUMP_ADVICE =
  'On the JVM, give a log with the "ConsumerConfig values:" that the client prints as it starts: those are the effective settings under any framework.';

export interface SettingsFile {
  file: string;
  /** Undefined for a log, and for a file that could not be read. */
  text: string | undefined;
  dumps: ConsumerConfig[];
  neighbours?: Neighbours | undefined;
  /** Of a file that was found in a folder, and not named. Only the files of one service bear on each other. */
  service?: string | undefined;
  /** It was found, and says nothing of Kafka. */
  isBystander?: boolean;
  /** Why a file that was found could not be read. */
  fault?: KafkaRebalanceError;
}

/** Where only its keys tell a file's client, the one that the group or the logs have `shown` goes first. */
export function readSettingsFor(
  files: SettingsFile[],
  chosen: Client | undefined,
  shown: Client | undefined,
): ReadSettings {
  const first = readSettings(files, chosen);
  const isOpen = shown && first.consumers.every((consumer) => consumer.isDump || fitsAnyClient(consumer));
  return isOpen ? readSettings(files, shown) : first;
}

function unchecked(file: string, line: number | undefined, message: string, advice: string[]): Problem {
  return {
    code: 'no-settings',
    severity: 'info',
    subject: about('input', file),
    message,
    remedies: advice.map((text) => act(text)),
    evidence: line === undefined ? [] : [{ file, line }],
  };
}

export const emptyFolder = (folder: string): Problem =>
  unchecked(folder, undefined, `The folder ${folder} holds no consumer whose settings can be read here.`, [
    'Check the path. Links, tests, docs, build output and what git ignores are left out, unless you name them.',
  ]);

const withoutConsumer = (file: string, line: number): Problem =>
  unchecked(file, line, `${file} holds no consumer whose settings can be read here, so nothing in it was checked.`, [
    "Give the file or the code in which the consumer's settings have their values.",
    DUMP_ADVICE,
  ]);

export function unreadFile(file: string, { message, line = 1 }: KafkaRebalanceError): Problem {
  const reason = message.startsWith(file) ? message.slice(file.length).replace(/^(:\d+)?: /, '') : message;
  return unchecked(file, line, `${file} could not be read, so nothing in it was checked: ${reason}`, [
    'Mend the file. If it is a template, check what it renders.',
  ]);
}

/** A named file that cannot be read ends the run. One that was found is reported, if it plainly has a consumer. */
function unitsOf({ file, text, neighbours, service, isBystander, fault }: SettingsFile, unread: Problem[]): Unit[] {
  if (fault) unread.push(unreadFile(file, fault));
  if (text === undefined) return [];
  try {
    return readUnits(text, file, neighbours);
  } catch (error) {
    if (service === undefined || !(error instanceof KafkaRebalanceError)) throw error;
    if (!isBystander && showsConsumer(text)) unread.push(unreadFile(file, error));
    return [];
  }
}

export function readSettings(files: SettingsFile[], client?: Client): ReadSettings {
  const unread: Problem[] = [];
  const serviceOf = new Map(files.map(({ file, service }) => [file, service]));
  const isNamed = (file: string): boolean => serviceOf.get(file) === undefined;
  const units = layerApplications(
    files.flatMap((file) => unitsOf(file, unread)),
    isNamed,
  );
  const joined = [
    ...units.filter(({ file }) => isNamed(file)),
    ...withOtherParts(joinServices(units.filter(({ file }) => !isNamed(file)))),
  ];
  const { consumers: found, problems } = findConsumers(joined, client, serviceOf);
  const consumers = [...found, ...files.flatMap(({ dumps }) => dumps)];
  const withConsumer = new Set(consumers.filter(({ unread }) => !unread).map(({ at }) => at.file));
  // A broker's file counts for the consumers of the others.
  for (const { places } of consumers) for (const { file } of places.values()) withConsumer.add(file);
  // A file whose entries went to another's consumer was checked with that.
  for (const { listenerAt, entries } of joined)
    for (const { file } of listenerAt ? entries : []) withConsumer.add(file ?? '');
  for (const { origins = new Map() } of consumers)
    for (const { at } of origins.values()) if (at && !isNamed(at.file)) withConsumer.add(at.file);
  // So does each of an application's files, whatever it sets.
  for (const { entries } of units) {
    const parts = new Set(entries.flatMap(({ file }) => file ?? []));
    if ([...parts].some((file) => withConsumer.has(file))) for (const file of parts) withConsumer.add(file);
  }
  const unreadAt = new Map(consumers.map(({ at }) => [at.file, at.line]));
  const reported = new Set([...unread, ...problems].map(({ evidence }) => evidence?.[0].file));
  const without = files.flatMap(({ file, text = '' }) => {
    if (withConsumer.has(file)) return [];
    if (isNamed(file)) return withoutConsumer(file, 1);
    // Most files of a folder have no consumer, so only one that plainly has is worth a word.
    const setAt = text.search(SET_KEY);
    const line = setAt < 0 ? showsConsumer(text) && unreadAt.get(file) : lineAt(text, setAt);
    return line && !reported.has(file) ? withoutConsumer(file, line) : [];
  });
  const unplaced = problems.map((each) =>
    withConsumer.has(each.evidence?.[0].file ?? '')
      ? { ...each, remedies: [...each.remedies, act(DUMP_ADVICE)] }
      : each,
  );
  const read = consumers.filter(({ unread }) => !unread);
  const ofFolders = read.flatMap((each) => {
    const service = serviceOf.get(each.at.file);
    return service === undefined ? [] : { ...each, service, name: nameInFolder(each) };
  });
  return {
    consumers: [...read.filter(({ at }) => isNamed(at.file)), ...distinct(ofFolders)],
    doubts: [...unread, ...without, ...unplaced],
  };
}
