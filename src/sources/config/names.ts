import { PROFILES } from '../../profiles/clients.ts';
import { KEYS, meaningsIn } from '../../profiles/settings.ts';
import { nearest } from '../../text/suggest.ts';

/** What a name in a file means to the consumer. */
export type Meaning =
  | {
      kafkaName: string /** Among several that set one key, the highest wins. */;
      rank: number;
      takesUnits?: boolean;
      spring?: boolean;
    }
  | { meant: string };

const ALL_NAMES = [...new Set(PROFILES.flatMap((profile) => [...meaningsIn(profile).keys(), ...profile.otherKeys]))];
const KAFKAJS_OPTIONS = ALL_NAMES.filter((name) => !name.includes('.'));
const KAFKA_NAMES = [...ALL_NAMES.filter((name) => name.includes('.')), 'key.serializer', 'value.serializer'];
/** Security keys are many and alike, and not all of them are listed. */
const MISSPELLABLE = KAFKA_NAMES.filter((name) => !/^(ssl|sasl)\./.test(name));
const KNOWN = [...KAFKA_NAMES, ...KAFKAJS_OPTIONS];
const squash = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, '');
const SQUASHED = new Map(KNOWN.map((name) => [name, squash(name)]));
/** Kafka's names win where a KafkaJS option differs only in its separators. */
const BY_SQUASHED = new Map(KNOWN.toReversed().map((name) => [squash(name), name]));

/** Spring Boot's own names under spring.kafka.consumer. It ignores any other there. */
const SPRING_NAMES = new Map(
  Object.entries({
    'auto-commit-interval': 'auto.commit.interval.ms',
    'auto-offset-reset': 'auto.offset.reset',
    'enable-auto-commit': 'enable.auto.commit',
    'fetch-max-wait': 'fetch.max.wait.ms',
    'heartbeat-interval': 'heartbeat.interval.ms',
    'max-poll-interval': 'max.poll.interval.ms',
    'max-poll-records': 'max.poll.records',
    'group-id': 'group.id',
  }),
);

/** Short keys are too close to an application's own words to guess at. */
function misspelling(name: string, among: readonly string[]): string | undefined {
  const squashed = squash(name);
  const forms = [squashed, `${squashed}ms`, squashed.replace(/ms$/, '')];
  const same = among.find((known) => forms.includes(SQUASHED.get(known) as string));
  return (
    same ??
    nearest(
      name,
      among.filter((known) => known.length > 11),
    )
  );
}

function kafkaName(name: string, rank: number, looseSpelling: boolean): Meaning | undefined {
  const known = looseSpelling ? BY_SQUASHED.get(squash(name)) : KNOWN.find((each) => each === name);
  if (known) return { kafkaName: known, rank };
  // Applications name their own variables, so among those only a slip in a key that matters here is worth a warning.
  const among = looseSpelling ? KEYS : /[._-]/.test(name) ? MISSPELLABLE : KAFKAJS_OPTIONS;
  const meant = misspelling(looseSpelling ? name.toLowerCase() : name, among);
  return meant === undefined ? undefined : { meant };
}

function springName(rest: string, fromEnv: boolean): Meaning | undefined {
  const [, consumer, property] = rest.match(/^(consumer\.)?properties\.(.+)$/i) ?? [];
  if (property) {
    const meaning = kafkaName(property, consumer ? 3 : 1, fromEnv);
    return meaning && { ...meaning, spring: true };
  }
  const [, own] = rest.match(/^consumer\.(.+)$/i) ?? [];
  if (!own)
    return /^bootstrap.?servers$/i.test(rest) ? { kafkaName: 'bootstrap.servers', rank: 1, spring: true } : undefined;
  for (const [name, key] of SPRING_NAMES) {
    if (squash(name) === squash(own)) return { kafkaName: key, rank: 2, takesUnits: true, spring: true };
  }
  const near = nearest(own, SPRING_NAMES.keys());
  const key = misspelling(own.replaceAll('-', '.'), KEYS);
  if (near === undefined && key === undefined) return undefined;
  return { meant: `spring.kafka.consumer.${near ?? `properties.${key}`}` };
}

/** Undefined for the application's own keys. */
export function meaningOf(name: string): Meaning | undefined {
  if (name.length > 300) return undefined;
  const [, variable] = name.match(/(?:^|\.)([A-Z\d_]*KAFKA_[A-Z\d_]+)$/) ?? [];
  const dotted = variable ? variable.replaceAll('_', '.') : name.replace(/\.?\[/g, '.').replaceAll(']', '');
  const [, underSpring] = dotted.match(/^spring\.kafka\.(.+)$/i) ?? [];
  if (underSpring) return springName(underSpring, Boolean(variable));
  if (/^spring\.|(^|\.)producer\./i.test(dotted)) return undefined;
  if (variable) return kafkaName(dotted.replace(/^.*?KAFKA\.(CFG\.)?(CONSUMER\.)?/, ''), 1, true);
  if (KNOWN.includes(dotted)) return { kafkaName: dotted, rank: 1 };
  // Frameworks put the client's keys under a prefix of their own.
  const unprefixed = dotted.replace(
    /^.*\b(kafka|kafkajs|consumer)\.((options|config|properties|override|run|subscribe)\.)*/i,
    '',
  );
  return kafkaName(unprefixed, unprefixed === dotted ? 1 : 2, false);
}
