// Settings in Java, Kotlin, Scala, Python, Go, C#, HOCON and pasted fragments: a known key beside a constant value.

import { PROFILES } from '../../../profiles/clients.ts';
import { JAVA } from '../../../profiles/java.ts';
import { STRATEGY } from '../../../profiles/keys.ts';
import { LIBRDKAFKA } from '../../../profiles/librdkafka.ts';
import type { Profile } from '../../../profiles/profile.ts';
import { keyInAnyClient, meaningsIn } from '../../../profiles/settings.ts';
import { checkLimit } from '../../../text/error.ts';
import { strayArgument } from '../key-names.ts';
import type { Neighbours } from '../neighbours.ts';
import { type Entry, followedEntry, squash, type Unit } from '../unit.ts';
import { callOnConsumer, makesConsumer } from './calls.ts';
import { placeholderIn } from './definitions.ts';
import type { SourceKind } from './language.ts';
import { membersIn } from './members.ts';
import { type Pair, pairsIn } from './pairs.ts';
import { isMark, type Token } from './tokens.ts';
import { MOST_CHARACTERS, Values } from './values.ts';

const MOST_WORDS = 6;
/** They set nothing that is judged, but show that there is a consumer, whose it is, and where the next one starts. */
const MARKERS = [
  'group.id',
  'application.id',
  'bootstrap.servers',
  'key.deserializer',
  'value.deserializer',
  'ack.mode',
];
/** How many members a process runs, in Kafka Streams and in Spring. */
const THREADS = ['num.stream.threads', 'concurrency'];
/** Settings are also taken from somewhere that cannot be read. */
const OPEN =
  /(^|\.)(putAll|buildConsumerProperties|buildStreamsProperties|buildProperties|getConfigurationProperties|load|loadProps|loadConfig|Bind|GetSection|update|include)$/;
const STREAM_LIBRARIES =
  /\b(akka|pekko|reactor|vertx|fs2|zio)\.kafka\b|\bapache\.(spark|flink|beam)\b|parallelconsumer/;
const OTHERS_OWN = /producer|zookeeper|\bzk\b|admin|writer|ksql/i;

/** aiokafka's code also fits kafka-python, and comes after it among the profiles. */
function clientIn(text: string, kind: SourceKind): Profile | undefined {
  if (kind === 'fragment' || kind === 'javascript') return undefined;
  const fitting = PROFILES.filter(({ inSource }) => inSource?.[kind]?.test(text));
  return fitting.find(({ keyStyle }) => keyStyle === 'properties') ?? fitting.at(-1);
}

/** Finds the client's name that a key ends with, in any letter case and with any separators. */
function namesFor(client: Profile | undefined): (written: string) => string | undefined {
  const takesKafkasKeys = client?.keyStyle !== 'options';
  const profiles = [...(takesKafkasKeys ? [JAVA, LIBRDKAFKA] : []), ...(client ? [client] : [])];
  const names = [
    ...MARKERS,
    ...(client?.mayBeFramework ? THREADS : []),
    ...(client?.rebalanceTimeoutOption ? [client.rebalanceTimeoutOption] : []),
    ...profiles.flatMap((profile) => [...meaningsIn(profile).keys()]),
  ];
  const bySquashed = new Map(names.map((name) => [squash(name), name]));
  bySquashed.set(squash('kgo.ConsumerGroup'), 'group.id');
  return (written) => {
    if (written.length > 200 || written.includes(' ')) return undefined;
    const words = written.replace(/_CONFIG$/, '').split(/[._-]|(?<=[a-z])(?=[A-Z])/);
    for (let at = Math.max(0, words.length - MOST_WORDS); at < words.length; at++) {
      const name = bySquashed.get(squash(words.slice(at).join('')));
      if (name) return OTHERS_OWN.test(words.slice(0, at).join(' ')) && name !== 'bootstrap.servers' ? undefined : name;
    }
    return undefined;
  };
}

const STARTS: [RegExp, string][] = [
  [
    /^(OffsetResetStrategy\.EARLIEST|AutoOffsetReset\.Earliest|sarama\.OffsetOldest|kafka\.FirstOffset|AtStart)\b/,
    'earliest',
  ],
  [/^(OffsetResetStrategy\.LATEST|AutoOffsetReset\.Latest|sarama\.OffsetNewest|kafka\.LastOffset|AtEnd)\b/, 'latest'],
];

/** A value that code gives by the name of a class or of a member of an enum. */
function namedValue(name: string, value: Token[], client: Profile | undefined): string | undefined {
  const words = value.flatMap(({ kind, text }) => (kind === 'word' ? text : []));
  if (value.some((each) => isMark(each, '?', '??', '?:')) || words.includes('if')) return undefined;
  if (name === 'ack.mode') return words[0]?.match(/AckMode\.([A-Z_]+)$/)?.[1];
  const key = keyInAnyClient(name);
  if (key === 'auto.offset.reset') return STARTS.find(([pattern]) => words.some((word) => pattern.test(word)))?.[1];
  if (key !== STRATEGY) return undefined;
  const kindOf = (text: string): string | undefined =>
    squash(text).match(/cooperativesticky|sticky|roundrobin|range/)?.[0];
  const spellings = words
    .filter((word) => /Assign[eo]r\b|Balancer\b|Strategy(\.|[A-Z])/.test(word) && !/\.GroupBalancer$/.test(word))
    .map((word) => client?.strategies.find(({ assignor }) => squash(assignor.name) === kindOf(word))?.spelling);
  return spellings.length === 0 || spellings.includes(undefined) ? undefined : spellings.join();
}

/** A key that is set again belongs to the next consumer, or to the other branch of a condition. */
function runsOf(entries: Entry[]): Entry[][] {
  const runs: Map<string, Entry>[] = [];
  for (const entry of entries) {
    if (runs.at(-1)?.has(entry.name) ?? true) runs.push(new Map());
    runs[runs.length - 1].set(entry.name, entry);
  }
  return runs.map((run) => [...run.values()]);
}

/** Nothing ties a listener to the other settings in its file, so its concurrency is known only if all listeners have the same. */
function withOneConcurrency(entries: Entry[], tokens: Token[]): Entry[] {
  const [first, ...others] = entries.filter(({ name }) => name === 'concurrency');
  const listeners = tokens.filter(
    ({ text }, at) => /(^|[.@])KafkaListener$/.test(text) && isMark(tokens[at + 1], '('),
  ).length;
  const isOne = others.length + 1 >= listeners && others.every(({ value }) => value === first.value);
  return entries.flatMap((each) =>
    others.includes(each) ? [] : each === first && !isOne ? { ...each, value: undefined } : each,
  );
}

/** A producer has a socket too. */
const isOfConsumer = ({ name }: Entry): boolean =>
  (keyInAnyClient(name) ?? 'socket.timeout.ms') !== 'socket.timeout.ms';

/** Applications have classes of that name too. */
const PYTHON_IMPORT = /^from (aio)?kafka import .*KafkaConsumer\b(?! as)/m;
const PYTHON_CONSUMER = /(^|\.)(AIO)?KafkaConsumer$/;

/** What a Python client's constructor is given, and refuses. */
function strayArguments(values: Values, text: string, client: Profile | undefined): Entry[] {
  if (client?.keyStyle !== 'options' || !PYTHON_IMPORT.test(text)) return [];
  return pairsIn(values.tokens, 'python', (name) => /^[a-z]+(_[a-z]+)+$/.test(name))
    .filter(({ within, isVariable }) => !isVariable && PYTHON_CONSUMER.test(within.at(-1) ?? ''))
    .filter(({ name }) => strayArgument(name, client))
    .map(({ name, value, line }) => followedEntry(name, values.of(value), line));
}

/** Some of the settings come from somewhere that cannot be read. */
function takesMore(tokens: Token[], client: Profile | undefined): boolean {
  // Keyword arguments reach a client in no other way, if its constructor is called with them.
  const takesKeywords =
    client?.keyStyle === 'options' &&
    tokens.some(({ text }, at) => PYTHON_CONSUMER.test(text) && isMark(tokens[at + 1], '('));
  return tokens.some(({ kind, text }, at) => {
    const next = (by: number): string => tokens[at + by]?.text ?? '';
    if (kind === 'mark') return '(,{'.includes(text) && next(1) + next(2) === '**';
    const isCopy =
      /^(HashMap|Properties|ConsumerConfig)$/.test(text) &&
      /^(<[\w,]*>)?\((?!Map\.of)[a-z]/i.test([1, 2, 3, 4, 5, 6, 7].map(next).join(''));
    return kind === 'word' && !takesKeywords && (OPEN.test(text) || isCopy);
  });
}

export function unitsInSource(text: string, file: string, kind: SourceKind, neighbours?: Neighbours): Unit[] {
  checkLimit(text.length, MOST_CHARACTERS, `characters of code in ${file}`);
  // People paste a consumer's keys into a producer, where they do nothing.
  if (/\bKafkaProducer\s*[<(]/.test(text) && !/Consumer|group[._]?id/.test(text)) return [];
  const [values, client] = [new Values({ file, text }, kind, neighbours), clientIn(text, kind)];
  const { tokens } = values;
  // Go has clients with other rules, and the consumer that Kafka had before 0.9 has keys of the same names.
  if ((kind === 'go' && !client) || tokens.some((each) => each.text === 'zookeeper.connect')) return [];
  const nameOf = namesFor(client);
  // Executors and other brokers' listeners have a concurrency too.
  const isOfKafka = ({ name, within }: Pair): boolean =>
    nameOf(name) !== 'concurrency' ||
    /KafkaListener$/.test(within.at(-1) ?? '') ||
    (/(factory|container)\w*\.setConcurrency$/i.test(name) && /Concurrent\w*ListenerContainer/.test(text));
  const all = pairsIn(tokens, kind, (name) => nameOf(name) !== undefined)
    .filter(isOfKafka)
    .filter(
      ({ name, within }) =>
        nameOf(name) === 'bootstrap.servers' ||
        !OTHERS_OWN.test(kind === 'fragment' ? within.join(' ') : (within.at(-1) ?? '')),
    );
  const direct = all.filter(({ isVariable }) => !isVariable);
  const entryFor = ({ name: written, value, line, within }: Pair): Entry => {
    const name = nameOf(written) as string;
    const isDuration =
      kind === 'go' && client?.keyStyle === 'options' && Boolean(keyInAnyClient(name)?.endsWith('.ms'));
    const named = namedValue(name, value, client);
    // Spring fills the placeholders in a listener's annotation.
    const isFilled = /KafkaListener$/.test(within.at(-1) ?? '') && value.length === 1;
    const { key, fallback } = placeholderIn(isFilled ? value[0].text : '');
    const filled = key ? values.lookedUp(key, fallback ? { value: fallback } : undefined) : undefined;
    const known = filled ? { ...filled, value: String(filled.value) } : values.of(value, isDuration);
    const shown =
      client?.keyStyle === 'options'
        ? name
        : name === 'concurrency'
          ? written
          : written.replace(/^[a-z]\w*\.(?=[A-Z])/, '');
    return {
      ...followedEntry(name, named === undefined ? known : { value: named }, line),
      written: shown,
      spelling: kind === 'fragment' && written !== name ? 'own' : 'code',
    };
  };
  // A file of constants, such as Django's settings, has nothing but variables.
  const pairs =
    direct.length > 0 ? direct : all.filter(({ name }) => /^[A-Z\d_]+$/.test(name) || kind === 'csharp' || !client);
  const lacking = strayArguments(values, text, client);
  const entries = [...pairs.map(entryFor), ...lacking].sort((left, right) => left.line - right.line);
  const everyRun = runsOf(withOneConcurrency(entries, tokens));
  const withSettings = everyRun.filter((run) => run.some((each) => isOfConsumer(each) || lacking.includes(each)));
  // A group's id is also handed around in code, so alone it stands for one consumer at most.
  const runs =
    withSettings.length > 0
      ? withSettings
      : everyRun.filter((run) => run.some(({ name }) => name.endsWith('.id'))).slice(0, 1);

  const setElsewhere = [...new Set(runs.flat().flatMap(({ name }) => keyInAnyClient(name) ?? []))];
  const makesCall = tokens.some(
    ({ text }, at) => isMark(tokens[at + 1], '(') && client?.withCall?.call.test(`${text}(${tokens[at + 2]?.text}`),
  );
  const open = direct.length === 0 || takesMore(tokens, client);
  const isGroupless = !open && client?.keyStyle === 'options' && PYTHON_IMPORT.test(text) && !text.includes('group_id');
  const role = STREAM_LIBRARIES.test(text)
    ? 'library-code'
    : text.includes('org.springframework')
      ? 'spring-code'
      : isGroupless
        ? 'groupless-code'
        : 'code';
  const isMadeHere = tokens.some(makesConsumer);
  // With several consumers in a file, it is not known whose that call is.
  const storesBy = runs.length === 1 && client?.storeCalls ? callOnConsumer(tokens, client.storeCalls) : undefined;
  const units = runs.map(
    (run): Unit => ({
      file,
      entries: run,
      role: run.some(({ name }) => name === 'application.id') ? 'streams-code' : role,
      setElsewhere,
      code: {
        client: client?.name,
        open,
        makesCall,
        isMadeHere,
        handler: { takesBatches: false, storesBy },
        line: run[0].line,
      },
    }),
  );
  if (!/^(java|kotlin)$/.test(kind)) return units;
  const members = membersIn(values, direct.map(entryFor), (part) => takesMore(part, client));
  return [...units, { file, entries: [], role: 'unknown', members }];
}
