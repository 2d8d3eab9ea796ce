import { CONFLUENT_JS } from './confluent-js.ts';
import { JAVA } from './java.ts';
import { KAFKAJS } from './kafkajs.ts';
import { LIBRDKAFKA } from './librdkafka.ts';
import { PLATFORMATIC } from './platformatic.ts';
import type { Client, Profile } from './profile.ts';

export const PROFILES: readonly Profile[] = [JAVA, LIBRDKAFKA, KAFKAJS, PLATFORMATIC, CONFLUENT_JS];
export const CLIENTS: readonly Client[] = PROFILES.map(({ name }) => name);

export function profileOf(client: Client): Profile {
  return PROFILES.find(({ name }) => name === client) as Profile;
}
