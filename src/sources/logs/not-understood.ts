import { isOfBroker, isOfNoMember } from './speaker.ts';

/** A level as loggers write it. librdkafka's is a number from syslog. */
export const ANY_LEVEL = String.raw`WARN|ERROR|FATAL|CRITICAL|%[0-4]\||\b(?:warn|fail|crit): |\[(?:warn|error)\]|level\W{1,3}(?:warn|error|fatal)|kafka server: |exited with code|kafka\.(?:common\.)?errors\.`;

const WARNING = /\bWARN(ING)?\b|%4\||\bwarn(: |\])|level\W{1,3}warn/;
const FAILURE =
  /\b(ERROR|FATAL|CRITICAL)\b|%[0-3]\||\b(fail|crit): |\[error\]|level\W{1,3}(error|fatal)|kafka server: | exited with code (?!0|130|143)/;
/** The level stands before the message, which can have any of these words. */
const ORDINARY = /\b(INFO|DEBUG|TRACE)\b|%[5-7]\|/;
const OF_A_CLIENT =
  /\[Consumer |apache\.kafka\.(clients\.consumer|streams|connect)|kafkajs|rdkafka|\[thrd:|\bkafka\.(consumer|conn|client|cluster|coordinator)\b|aiokafka|sarama|kafka server: |SRMSG18|KafkaMessageListener|springframework\.kafka|\bo\.s\.k(afka)?\.|stream-thread|WorkerSinkTask|Confluent\.Kafka|\b(Local|Broker): [A-Z]/;
/** A broker uses these classes and names these requests too. */
const OF_A_CLIENT_OR_BROKER = /apache\.kafka\.(clients|common)|\bo\.a\.k\.|OffsetCommit|JoinGroup|SyncGroup/;
/** An error with these words may be about the group, whoever logs it. */
const OF_A_GROUP = /consumer|rebalanc|coordinator|\bkafka\b/i;
const OF_A_COORDINATOR = /\[GroupCoordinator|kafka\.coordinator\.(group|common)|__consumer_offsets/;
const KAFKA_EXCEPTION = /^(?:Exception in thread .{1,200} )?[\w.]{0,20}kafka\.(?:common\.)?errors\./;
/** Clients warn of every key that is meant for a plug-in, and a broker logs an error for each partition that is added. */
const HARMLESS =
  /isn't a known config|are not used yet|CONFWARN|switched default partitioner|but it was missing\. Creating|ServiceLoader manifests|Ignoring stop request|Catching up to assignment/;

export interface UnknownLine {
  /** `other` is an error that names nothing of a group, though a handler may have logged it. */
  level: 'warning' | 'error' | 'other';
  /** Only the rest of its file tells whether a client or a broker wrote it. */
  mayBeBroker: boolean;
}

const OTHER: UnknownLine = { level: 'other', mayBeBroker: false };

function levelOf(line: string): 'warning' | 'error' | 'ordinary' | undefined {
  const [ordinary, warning, failure] = [ORDINARY, WARNING, FAILURE].map((each) => each.exec(line)?.index ?? Infinity);
  if (failure < Math.min(ordinary, warning)) return 'error';
  return warning < ordinary ? 'warning' : ordinary < Infinity ? 'ordinary' : undefined;
}

/** For an error, or a Kafka client's warning, that is not understood. Undefined for any other line. */
export function asUnknownLine(line: string, restOfEntry: () => string): UnknownLine | undefined {
  const [isClient, isShared] = [OF_A_CLIENT.test(line), OF_A_CLIENT_OR_BROKER.test(line)];
  const mayBeOfKafka = isClient || isShared || OF_A_GROUP.test(line);
  if (!mayBeOfKafka && !FAILURE.test(line)) return undefined;
  // An exception under a header is counted with that header.
  if (mayBeOfKafka && KAFKA_EXCEPTION.test(line))
    return levelOf(restOfEntry()) ? undefined : { level: 'error', mayBeBroker: true };
  const level = levelOf(line);
  if (!level || level === 'ordinary' || HARMLESS.test(line)) return undefined;
  const other = level === 'error' ? OTHER : undefined;
  if (!mayBeOfKafka) return other;
  if (isOfBroker(line)) return other && OF_A_COORDINATOR.test(line) ? { level, mayBeBroker: false } : other;
  if (isOfNoMember(line)) return other;
  return isClient || isShared || other ? { level, mayBeBroker: !isClient } : undefined;
}
