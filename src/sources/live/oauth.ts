import { once } from 'node:events';
import { request as http, type IncomingMessage } from 'node:http';
import { request as https } from 'node:https';
import { json } from 'node:stream/consumers';
import { KafkaRebalanceError } from '../../text/error.ts';
import { type LoginConfig, renewing, type Sasl, type Token } from './security.ts';
import { readPem } from './tls.ts';

/** Where Java, its JAAS options, Strimzi's handler and librdkafka have each. */
const KEYS = {
  url: ['sasl.oauthbearer.token.endpoint.url', 'jaas.oauth.token.endpoint.uri'],
  id: [
    'sasl.oauthbearer.client.credentials.client.id',
    'jaas.clientid',
    'jaas.oauth.client.id',
    'sasl.oauthbearer.client.id',
  ],
  secret: [
    'sasl.oauthbearer.client.credentials.client.secret',
    'jaas.clientsecret',
    'jaas.oauth.client.secret',
    'sasl.oauthbearer.client.secret',
  ],
  scope: ['sasl.oauthbearer.scope', 'jaas.scope', 'jaas.oauth.scope'],
  audience: ['jaas.oauth.audience'],
};
const ENDPOINT_AUTHORITY = ['jaas.ssl.truststore.location', 'jaas.oauth.ssl.truststore.location', 'https.ca.location'];
/** The codes of RFC 6749. Any other text of the endpoint's could repeat a secret. */
const KNOWN_ERROR = /^(invalid_(request|client|grant|scope)|unauthorized_client|unsupported_grant_type)$/;
const DEFAULT_LIFE_SECONDS = 120;

/** OAUTHBEARER with client credentials. */
export async function readOAuth(
  config: LoginConfig,
  jaas: ReadonlyMap<string, string>,
  timeoutMs: number,
): Promise<Sasl> {
  const { get, fault } = config;
  const [url, id, secret, scope, audience] = Object.values(KEYS).map((keys) => get(...keys));
  if (!url || !id || !secret)
    throw fault(
      `OAUTHBEARER needs ${KEYS.url[0]}, and a clientId and clientSecret in sasl.jaas.config. Other grants are not supported.`,
    );
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) throw fault(`${KEYS.url[0]} must be an http or https address.`);
  const endpoint = new URL(url);
  const ca = await readPem(config, 'CERTIFICATE', [], ENDPOINT_AUTHORITY);
  const encode = get('sasl.oauthbearer.header.urlencode')?.toLowerCase() === 'true' ? encodeURIComponent : String;
  const headers = {
    accept: 'application/json',
    authorization: `Basic ${Buffer.from(`${encode(id)}:${encode(secret)}`).toString('base64')}`,
    'content-type': 'application/x-www-form-urlencoded',
  };
  const body = new URLSearchParams({
    grant_type: 'client_credentials',
    ...(scope && { scope }),
    ...(audience && { audience }),
  });
  const issue = async (): Promise<Token> => {
    const send = endpoint.protocol === 'https:' ? https : http;
    const trust = { ca, allowPartialTrustChain: true };
    const request = send(endpoint, { method: 'POST', headers, ...trust, signal: AbortSignal.timeout(timeoutMs) }).end(
      String(body),
    );
    const [response] = (await once(request, 'response').catch(({ code }) => {
      throw new KafkaRebalanceError(
        'BROKER_UNREACHABLE',
        `cannot reach the token endpoint at ${endpoint.host} (${code}). Check ${KEYS.url[0]}.`,
      );
    })) as [IncomingMessage];
    const answer = Object(await json(response).catch(() => ({})));
    if (response.statusCode === 200 && typeof answer.access_token === 'string')
      return {
        token: answer.access_token,
        expiresAtMs: Date.now() + 1000 * (Number(answer.expires_in) || DEFAULT_LIFE_SECONDS),
      };
    const why = `status ${response.statusCode}${KNOWN_ERROR.test(answer.error) ? `, ${answer.error}` : ''}`;
    throw new KafkaRebalanceError(
      'BROKER_REFUSED',
      `the token endpoint at ${endpoint.host} gave no token (${why}). Check the client id, its secret and the scope.`,
    );
  };
  const extensions = [
    ...[...jaas].flatMap(([name, value]) =>
      name.startsWith('extension_') ? [[name.slice('extension_'.length), value]] : [],
    ),
    ...[...(get('sasl.oauthbearer.extensions') ?? '').matchAll(/(\w+)=([^,]*)/g)].map((match) => match.slice(1)),
  ];
  return {
    mechanism: 'OAUTHBEARER',
    token: renewing(issue),
    oauthBearerExtensions: Object.fromEntries(extensions),
  };
}
