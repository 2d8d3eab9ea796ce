import { JAVA } from '../../../profiles/java.ts';
import { JAVA_IN_QUARKUS, JAVA_IN_STREAMS } from '../../../profiles/java-frameworks.ts';
import { LIBRDKAFKA } from '../../../profiles/librdkafka.ts';
import { strategyIn } from '../../../profiles/settings.ts';
import { knownName } from '../key-names.ts';
import type { Entry } from '../unit.ts';
import { type Dialect, kafkaKey, mentions, misplaced, type Placement, SHARED } from './dialect.ts';

/** A variable does not show where a channel's name ends, so the key is the longest known end of it. */
function splitChannel(rest: string, { isVariable }: Entry): [channel: string, key: string] {
  const parts = rest.split('.');
  const [, quoted, after] = rest.match(/^"([^"]+)"\.(.+)$/) ?? [];
  const at = isVariable ? parts.findIndex((_, index) => index > 0 && knownName(parts.slice(index).join('.'), true)) : 1;
  return quoted ? [quoted, after] : at < 0 ? [SHARED, ''] : [parts.slice(0, at).join('-'), parts.slice(at).join('.')];
}

export const QUARKUS: Dialect = {
  title: 'Quarkus',
  profile: JAVA_IN_QUARKUS,
  reader(unit) {
    if (!mentions(unit, /^(mp\.messaging|quarkus)\./)) return undefined;
    const otherBrokers = new Set(
      unit.entries.flatMap(({ name, value = 'smallrye-kafka' }) =>
        value === 'smallrye-kafka' ? [] : (name.match(/^mp\.messaging\.incoming\.(.+)\.connector$/)?.[1] ?? []),
      ),
    );
    return (entry): Placement => {
      const [, place, rest] =
        entry.name.match(
          /^(mp\.messaging\.incoming|mp\.messaging\.connector\.smallrye.kafka|kafka|quarkus\.kafka)\.(.+)$/,
        ) ?? [];
      if (!rest) return entry.name.startsWith('mp.messaging.outgoing.') ? 'own' : undefined;
      if (place === 'quarkus.kafka' || (place === 'kafka' && rest.startsWith('consumer.'))) {
        return misplaced(rest.replace(/^consumer\./, ''), entry, SHARED, (key) => `kafka.${key}`);
      }
      const isOfChannel = place.endsWith('incoming');
      const [, owner = SHARED, maxAge] = rest.match(
        /^(?:"?(.+?)"?\.)?(?:(throttled.unprocessed.record.max.age.ms)|commit.strategy)$/,
      ) ?? [undefined, null];
      if (owner !== null)
        return {
          scope: entry.isVariable ? owner.replaceAll('.', '-') : owner,
          key: maxAge ? 'max.age' : 'commit.strategy',
          rank: isOfChannel ? 3 : 2,
          declares: isOfChannel,
        };
      if (!isOfChannel) return kafkaKey(rest, entry, SHARED, place === 'kafka' ? 1 : 2);
      const [channel, key] = splitChannel(rest, entry);
      if (otherBrokers.has(channel)) return 'own';
      const nested = key.match(/^(?:consumer|kafka|properties|configuration)\.(.+)$/)?.[1];
      return (
        (nested && misplaced(nested, entry, channel, (each) => QUARKUS.spell(each, channel))) ||
        kafkaKey(key, entry, channel, 3)
      );
    };
  },
  spell: (key, scope) => (scope === SHARED ? `kafka.${key}` : `mp.messaging.incoming.${scope}.${key}`),
  presets: () => ({ 'enable.auto.commit': false }),
  defaultOptions: (scope) => [['max.age', QUARKUS.spell('throttled.unprocessed-record-max-age.ms', scope), '60000']],
  caveat:
    'Quarkus keeps polling while a handler is slow, so max.poll.interval.ms is not checked. Its limit on a handler is throttled.unprocessed-record-max-age.ms.',
};

export const MICRONAUT: Dialect = {
  title: 'Micronaut',
  profile: JAVA,
  reader(unit) {
    if (!mentions(unit, /^(micronaut\.|kafka\.consumers\.[^.]+\.(session|max|heartbeat|auto|enable|partition)\.)/))
      return undefined;
    return (entry) => {
      const [, section, name, rest] =
        entry.name.match(/^kafka\.(?:(consumers|producers|streams)\.([^.]+)\.)?(.+)$/) ?? [];
      if (!rest || section === 'streams') return undefined;
      if (section) return section === 'consumers' ? kafkaKey(rest, entry, name, 2) : 'own';
      const stray = rest.match(/^consumer\.(.+)$/)?.[1];
      return stray
        ? misplaced(stray, entry, SHARED, (key) => `kafka.consumers.default.${key}`)
        : kafkaKey(rest, entry, SHARED, 1);
    };
  },
  spell: (key, scope) => (scope === SHARED ? `kafka.${key}` : `kafka.consumers.${scope}.${key}`),
};

export const STREAMS: Dialect = {
  title: 'Kafka Streams',
  profile: JAVA_IN_STREAMS,
  reader(unit) {
    const isPlain = mentions(unit, /^application\.id$/) && mentions(unit, /^bootstrap\.servers$/);
    const pattern =
      /^(spring\.kafka\.streams\.properties\.|(?:quarkus\.)?kafka-streams\.|kafka\.streams\.[^.]+\.)?((?:main\.)?consumer\.)?(.+)$/;
    return (entry) => {
      const [, prefix, consumer = '', rest] = entry.name.match(pattern) ?? [];
      if (!prefix && !isPlain) return undefined;
      if (/^(restore\.consumer|global\.consumer|producer|admin)\./.test(rest)) return 'own';
      // Under its own prefix Quarkus has keys with dashes, such as bootstrap-servers.
      if (prefix?.startsWith('quarkus.') && rest.includes('-')) return { scope: 'streams', rank: 0, declares: true };
      const place = { prefix: prefix?.replace(/^quarkus\./, '') };
      if (/^(num\.stream\.threads|processing\.guarantee|commit\.interval\.ms)$/.test(rest) && !consumer)
        return { ...place, scope: 'streams', key: rest, rank: 0 };
      return { ...place, ...kafkaKey(rest, entry, 'streams', consumer.length) };
    };
  },
  spell: (key) => (Object.hasOwn(JAVA.settings, key) ? `consumer.${key}` : key),
  presets: () => ({ 'max.poll.records': 1000, 'auto.offset.reset': 'earliest' }),
};

const pascal = (key: string): string => key.replace(/(?:^|[.-])(\w)/g, (_, letter) => letter.toUpperCase());

/** Confluent.Kafka's ConsumerConfig, bound from any section of appsettings.json or from variables. */
export const DOTNET: Dialect = {
  title: '.NET',
  profile: LIBRDKAFKA,
  reader: () => (entry) => {
    const [, section = '', leaf] = entry.written.match(/^(?:(.*)(?:\.|:|__))?([A-Z][A-Za-z]*[a-z][A-Za-z]*)$/) ?? [];
    const key = leaf && knownName(leaf, true);
    // Only whole names bind, and a producer's section has some of the same.
    if (!key?.includes('.') || /producer/i.test(section)) return undefined;
    const isStrategy = key === 'partition.assignment.strategy';
    const read = (text: string): string | undefined => {
      if (isStrategy) return strategyIn(LIBRDKAFKA, text)?.spelling;
      return key.endsWith('.ms') && !/^[+-]?\d+$/.test(text) ? undefined : text;
    };
    const convert = { read, expected: isStrategy ? 'Range, RoundRobin or CooperativeSticky' : 'a whole number' };
    return { scope: section.replace(/__|:/g, '.'), key, rank: section.length, convert };
  },
  spell: (key) => pascal(key),
  write: (key, text) =>
    /^(partition|auto\.offset|group\.protocol)/.test(key) ? pascal(text).replace(/robin/, 'Robin') : text,
  dropsUnknownKeys: true,
};
