import { BROKER } from '../broker.ts';
import { COMMON_PROFILES, PROFILES } from '../clients.ts';
import type { Client } from '../profile.ts';
import type { LogPattern } from './pattern.ts';

const othersFirst = [...PROFILES.filter((each) => !COMMON_PROFILES.includes(each)), ...COMMON_PROFILES];

/**
 * The first row that fits a line decides it. A handler's error can echo any client, so the lines that quote one come first.
 * The clients that echo Java's or KafkaJS's words come before those.
 */
export const PATTERNS: (LogPattern & { client?: Client })[] = [
  ...BROKER.logs,
  ...othersFirst.flatMap(({ name, logs }) => logs.map((each) => ({ ...each, client: name }))),
].sort((left, right) => Number(right.quotesHandler ?? false) - Number(left.quotesHandler ?? false));

/** What tells the client of a line that has only one of Kafka's errors. The first row that fits decides. */
export const CLIENT_SIGNS: [Client, RegExp][] = [
  ['java', /\[(?:Consumer|Worker) clientId=|org\.apache\.kafka|\bo\.a\.k\./],
  ['kafkajs', /kafkajs|Response \w+\(key: /i],
  ['librdkafka', /rdkafka|\[thrd:|Confluent\.Kafka|\b(?:Broker|Local): [A-Z]/],
  ['aiokafka', /aiokafka/],
  ['kafka-python', /\bkafka\.(?:errors|coordinator|consumer)\b|\[Error \d+\]/],
  ['sarama', /sarama|kafka server: /],
  ['kafka-go', /\[\d{1,3}\] [A-Z][\w ]{1,60}: /],
  ['franz-go', /\b[A-Z_]{12,40}: Th/],
];
