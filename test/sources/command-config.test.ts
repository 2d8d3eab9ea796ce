import { execFileSync } from 'node:child_process';
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { afterEach, expect, inject, test, vi } from 'vitest';
import { readCommandConfig } from '../../src/sources/live/command-config.ts';
import { scratchFile } from '../support/cli.ts';

afterEach(() => vi.unstubAllEnvs());
const read = (lines, servers = '127.0.0.1:1') =>
  readCommandConfig(scratchFile('client.properties', lines.join('\n')), servers, 1000);

test.each([
  ['sasl.mechanism=AWS_MSK_IAM'],
  [
    'sasl.mechanism=OAUTHBEARER\nsasl.login.callback.handler.class=software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler',
  ],
])("%j gives a request signed for the broker's region", async (mechanism) => {
  const variables = {
    AWS_ACCESS_KEY_ID: 'AKIDEXAMPLE',
    AWS_SECRET_ACCESS_KEY: 'made-up',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_PROFILE: '',
  };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  const { sasl } = await read(
    ['security.protocol=SASL_SSL', mechanism],
    'b-1.shop.abc123.c2.kafka.eu-west-1.amazonaws.com:9098',
  );
  const { host, searchParams } = new URL(Buffer.from(await sasl.token(), 'base64url').toString());
  expect([sasl.mechanism, host, searchParams.get('Action')]).toEqual([
    'OAUTHBEARER',
    'kafka.eu-west-1.amazonaws.com',
    'kafka-cluster:Connect',
  ]);
  expect(searchParams.get('X-Amz-Credential')).toMatch(/^AKIDEXAMPLE\/\d{8}\/eu-west-1\/kafka-cluster\//);
});

test.runIf(inject('tools').java).each(['JKS', 'PKCS12'])(
  'an elliptic-curve key is read from a %s store',
  async (type) => {
    const store = scratchFile(`ec.${type}`);
    execFileSync(
      'keytool',
      `-genkeypair -keyalg EC -dname CN=me -keystore ${store} -storetype ${type} -storepass secret -keypass secret`.split(
        ' ',
      ),
      { stdio: 'ignore' },
    );
    const { tls } = await read([
      'security.protocol=SSL',
      `ssl.keystore.location=${store}`,
      'ssl.keystore.password=secret',
    ]);
    expect(new X509Certificate(tls.cert).checkPrivateKey(createPrivateKey(tls.key))).toBe(true);
  },
);
