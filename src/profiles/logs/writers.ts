import { BROKER } from '../broker.ts';
import { PROFILES } from '../clients.ts';
import type { Client } from '../profile.ts';
import { FRANZ_GO, KAFKA_GO, SARAMA } from './go.ts';
import { KAFKA_PYTHON } from './kafka-python.ts';
import type { LogOnlyClient, LogPattern } from './pattern.ts';

/** A client whose log lines are known. */
export type Writer = Client | LogOnlyClient['name'];

export const LOG_ONLY_CLIENTS: readonly LogOnlyClient[] = [KAFKA_PYTHON, SARAMA, FRANZ_GO, KAFKA_GO];

/** The first row that fits a line decides it. The clients that echo Java's or KafkaJS's words come before those. */
export const PATTERNS: (LogPattern & { writer?: Writer })[] = [
  ...BROKER.logs,
  ...[...LOG_ONLY_CLIENTS, ...PROFILES].flatMap(({ name, logs }) => logs.map((each) => ({ ...each, writer: name }))),
];

/** A classic member id starts with the client id, and most users leave that at its default. */
const DEFAULT_IDS: [RegExp, Writer][] = [
  [/^consumer-.*-\d+$|^connector-consumer-|-StreamThread-\d+-consumer$/, 'java'],
  [/^rdkafka$/, 'librdkafka'],
  [/^kafkajs$|^nestjs-consumer/, 'kafkajs'],
  [/^kafka-python-\d/, 'kafka-python'],
  [/^sarama$/, 'sarama'],
  [/^kgo$/, 'franz-go'],
];

export const writerOfClientId = (clientId: string): Writer | undefined =>
  DEFAULT_IDS.find(([pattern]) => pattern.test(clientId))?.[1];
