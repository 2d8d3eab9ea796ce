import { CONFLUENT_JS } from './confluent-js.ts';
import { FRANZ_GO, KAFKA_GO, SARAMA } from './go.ts';
import { JAVA } from './java.ts';
import { JAVA_IN_CLOUD_STREAM, JAVA_IN_SPRING, JAVA_IN_STREAMS } from './java-frameworks.ts';
import { KAFKAJS } from './kafkajs.ts';
import { LIBRDKAFKA } from './librdkafka.ts';
import { PLATFORMATIC } from './platformatic.ts';
import type { Client, Profile } from './profile.ts';
import { AIOKAFKA, KAFKA_PYTHON } from './python.ts';

/** A file of settings can name these clients' options. Where the client is not known, advice is the fix that most of these can take. */
export const COMMON_PROFILES: readonly Profile[] = [JAVA, LIBRDKAFKA, KAFKAJS, PLATFORMATIC, CONFLUENT_JS];
export const LIBRARIES: readonly Profile[] = [...COMMON_PROFILES, KAFKA_PYTHON, AIOKAFKA, SARAMA, FRANZ_GO, KAFKA_GO];
export const PROFILES: readonly Profile[] = [...LIBRARIES, JAVA_IN_SPRING, JAVA_IN_CLOUD_STREAM, JAVA_IN_STREAMS];
export const CLIENTS: readonly Client[] = PROFILES.map(({ name }) => name);

export const findProfile = (name: string | undefined): Profile | undefined =>
  PROFILES.find((each) => each.name === name);

export function profileOf(client: Client): Profile {
  return findProfile(client) as Profile;
}
