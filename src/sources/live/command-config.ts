import { X509Certificate } from 'node:crypto';
import { type ConnectionOptions, createSecureContext } from 'node:tls';
import { invalidAt } from '../../text/error.ts';
import { readProperties } from '../config/formats/flat.ts';
import { readText } from '../read-text.ts';

const MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'] as const;
const PROTOCOLS = ['PLAINTEXT', 'SSL', 'SASL_PLAINTEXT', 'SASL_SSL'];

export interface Security {
  tls?: ConnectionOptions;
  sasl?: { mechanism: (typeof MECHANISMS)[number]; username: string; password: string };
}

interface Config {
  /** The first of these keys that is set. */
  get(...keys: string[]): string | undefined;
  /** Messages name keys and never values, any of which could be a password. */
  fault(message: string): Error;
}

/** Reads the properties file that Kafka's own tools take, or librdkafka's keys for the same. */
export async function readCommandConfig(path: string): Promise<Security> {
  const entries = readProperties(await readText(path), path);
  const values = new Map(entries.map(({ key, value }) => [key.toLowerCase(), value.trim()]));
  const config: Config = {
    get: (...keys) => keys.map((key) => values.get(key)).find((value) => value !== undefined),
    fault: (message) => invalidAt(path, undefined, message),
  };
  const protocol = config.get('security.protocol')?.toUpperCase();
  if (protocol === undefined && [...values.keys()].some((key) => /^(sasl|ssl)\./.test(key))) {
    throw config.fault('this has TLS or SASL settings but no security.protocol. Add one, such as SASL_SSL.');
  }
  if (protocol !== undefined && !PROTOCOLS.includes(protocol)) {
    throw config.fault(`security.protocol must be one of ${PROTOCOLS.join(', ')}.`);
  }
  return {
    ...(protocol?.startsWith('SASL') && { sasl: readSasl(config) }),
    ...(protocol?.endsWith('SSL') && { tls: await readTls(config) }),
  };
}

const SAVE_INSTEAD = 'Or save the output of kafka-consumer-groups --describe, and give that file instead.';

function readSasl({ get, fault }: Config): Security['sasl'] {
  const named = get('sasl.mechanism', 'sasl.mechanisms')?.toUpperCase();
  const mechanism = MECHANISMS.find((each) => each === named);
  if (!mechanism) {
    const what =
      named === undefined || named === 'GSSAPI' ? "Kerberos (GSSAPI, Kafka's default)" : 'this sasl.mechanism';
    throw fault(`${what} is not supported. Set sasl.mechanism to one of ${MECHANISMS.join(', ')}. ${SAVE_INSTEAD}`);
  }
  const options = new Map<string, string>();
  const option = /(?<!\w)(\w+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;"']+))/g;
  for (const [, name, double, single, bare] of get('sasl.jaas.config')?.matchAll(option) ?? []) {
    options.set(name, (double ?? single ?? bare).replace(/\\(.)/g, '$1'));
  }
  const [username, password] = ['username', 'password'].map((name) => options.get(name) ?? get(`sasl.${name}`));
  if (!username || !password) {
    throw fault('SASL needs a username and a password, in sasl.jaas.config or as sasl.username and sasl.password.');
  }
  return { mechanism, username, password };
}

/** A properties file joins continued lines, and OpenSSL needs the line breaks back. */
function pemBlocks(text: string | undefined, label: string): string[] {
  const blocks = text?.matchAll(new RegExp(`-----BEGIN (${label})-----([\\s\\S]*?)-----END`, 'g')) ?? [];
  return [...blocks].map(([, name, body]) => {
    const lines = body.includes('Proc-Type') ? body.trim() : body.replace(/\s/g, '').replace(/.{64}(?=.)/g, '$&\n');
    return `-----BEGIN ${name}-----\n${lines}\n-----END ${name}-----\n`;
  });
}

async function readTls({ get, fault }: Config): Promise<ConnectionOptions> {
  const read = async (label: string, inline: string[], locations: string[]): Promise<string[] | undefined> => {
    const key = [...inline, ...locations].find((each) => get(each));
    if (!key) return undefined;
    const value = get(key) as string;
    const store = key.match(/^ssl\.(\w+store)\.location$/)?.[1];
    if (store && (/\.(jks|p12|pfx)$/i.test(value) || /^(jks|pkcs12)$/i.test(get(`ssl.${store}.type`) ?? ''))) {
      const convert =
        store === 'truststore'
          ? 'keytool -list -rfc -keystore FILE > ca.pem'
          : 'keytool -importkeystore, then openssl pkcs12';
      throw fault(
        `${key} is a JKS or PKCS12 store, and only PEM is supported. Convert it (${convert}), and set ssl.${store}.type=PEM.`,
      );
    }
    const unreadable = (): Promise<never> =>
      Promise.reject(fault(`the file in ${key} cannot be read as PEM text. Check the path.`));
    const blocks = pemBlocks(inline.includes(key) ? value : await readText(value).catch(unreadable), label);
    if (blocks.length === 0) throw fault(`${key} holds no PEM ${label === 'CERTIFICATE' ? 'certificate' : 'key'}.`);
    return blocks;
  };
  const ca = await read(
    'CERTIFICATE',
    ['ssl.truststore.certificates', 'ssl.ca.pem'],
    ['ssl.truststore.location', 'ssl.ca.location'],
  );
  const chain = await read(
    'CERTIFICATE',
    ['ssl.keystore.certificate.chain', 'ssl.certificate.pem'],
    ['ssl.certificate.location', 'ssl.keystore.location'],
  );
  const key = await read(
    '[A-Z ]*PRIVATE KEY',
    ['ssl.keystore.key', 'ssl.key.pem'],
    ['ssl.key.location', 'ssl.keystore.location'],
  );
  const identity = { ca, cert: chain?.join(''), key: key?.[0], passphrase: get('ssl.key.password') };
  try {
    createSecureContext(identity);
    for (const certificate of ca ?? []) new X509Certificate(certificate);
  } catch {
    throw fault('a certificate or the key does not load. Check the PEM files and ssl.key.password.');
  }
  // As in Kafka, the host name check can be turned off. The certificate itself is always verified.
  const anyHost = ['', 'none'].includes(get('ssl.endpoint.identification.algorithm')?.toLowerCase() ?? 'https');
  return { ...identity, rejectUnauthorized: true, ...(anyHost && { checkServerIdentity: () => undefined }) };
}
