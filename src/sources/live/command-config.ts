import { invalidAt } from '../../text/error.ts';
import { readProperties } from '../config/formats/flat.ts';
import { readText } from '../read-text.ts';
import { withVariables } from './config-providers.ts';
import { readMskIam } from './msk-iam.ts';
import { readOAuth } from './oauth.ts';
import type { LoginConfig, Sasl, Security } from './security.ts';
import { readTls } from './tls.ts';

const WITH_PASSWORD = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'] as const;
const PROTOCOLS = ['PLAINTEXT', 'SSL', 'SASL_PLAINTEXT', 'SASL_SSL'];
const JAAS_OPTION = /(?<![\w.])([\w.]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;"']+))/g;
/** Quoted text comes first, since a password or a URL may hold the same signs. */
const JAAS_COMMENT = /("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|:\/\/)|\/\*[\s\S]*?(?:\*\/|$)|\/\/.*/g;
const LOGIN_KEY = /^(security|sasl|ssl|https)\./;

/** Reads the properties file that Kafka's own tools take, or librdkafka's keys for the same. */
export async function readCommandConfig(path: string, servers: string, timeoutMs: number): Promise<Security> {
  const entries = readProperties(await readText(path), path);
  const values = new Map(entries.map(({ key, value }) => [key.toLowerCase(), value.trim()]));
  // An error is at the first key that it names. One about a missing key is at the start.
  const fault = (message: string): Error => {
    const words = message.toLowerCase().match(/\w+(\.\w+)+/g) ?? [];
    const [entry = entries.at(0)] = words.flatMap(
      (word) => entries.findLast(({ key }) => key.toLowerCase() === word) ?? [],
    );
    return invalidAt(path, entry?.startingLineNumber, message);
  };
  for (const key of values.keys()) if (LOGIN_KEY.test(key)) values.set(key, await withVariables(key, values, fault));
  const jaas = new Map<string, string>();
  const jaasLine = values.get('sasl.jaas.config')?.replace(JAAS_COMMENT, (_, quoted = ' ') => quoted);
  for (const [, name, double, single, bare] of jaasLine?.matchAll(JAAS_OPTION) ?? [])
    jaas.set(name, (double ?? single ?? bare).replace(/\\(.)/g, '$1'));
  for (const [name, value] of jaas) values.set(`jaas.${name.toLowerCase()}`, value);
  const config: LoginConfig = {
    get: (...keys) => keys.map((key) => values.get(key)).find((value) => value !== undefined),
    fault,
  };
  const protocol = config.get('security.protocol')?.toUpperCase();
  if (protocol === undefined && [...values.keys()].some((key) => /^(sasl|ssl)\./.test(key))) {
    throw config.fault('this has TLS or SASL settings but no security.protocol. Add one, such as SASL_SSL.');
  }
  if (protocol !== undefined && !PROTOCOLS.includes(protocol)) {
    throw config.fault(`security.protocol must be one of ${PROTOCOLS.join(', ')}.`);
  }
  const readSasl = async (): Promise<Sasl> => {
    const named = config.get('sasl.mechanism', 'sasl.mechanisms')?.toUpperCase();
    const isIam =
      named === 'AWS_MSK_IAM' || config.get('sasl.login.callback.handler.class')?.includes('.msk.auth.iam.');
    if (isIam) return readMskIam(config, [...jaas.keys()], servers);
    return named === 'OAUTHBEARER' ? readOAuth(config, jaas, timeoutMs) : readPassword(config, named);
  };
  return {
    ...(protocol?.endsWith('SSL') && { tls: await readTls(config) }),
    ...(protocol?.startsWith('SASL') && { sasl: await readSasl() }),
  };
}

function readPassword({ get, fault }: LoginConfig, named: string | undefined): Sasl {
  const mechanism = WITH_PASSWORD.find((each) => each === named);
  if (!mechanism) {
    const what =
      named === undefined || named === 'GSSAPI' ? "Kerberos (GSSAPI, Kafka's default)" : 'this sasl.mechanism';
    throw fault(
      `${what} is not supported. Set sasl.mechanism to one of ${WITH_PASSWORD.join(', ')}, OAUTHBEARER, AWS_MSK_IAM. Or save the output of kafka-consumer-groups --describe, and give that file instead.`,
    );
  }
  const [username, password] = ['username', 'password'].map((name) => get(`jaas.${name}`, `sasl.${name}`));
  if (!username || !password) {
    throw fault('SASL needs a username and a password, in sasl.jaas.config or as sasl.username and sasl.password.');
  }
  return { mechanism, username, password };
}
