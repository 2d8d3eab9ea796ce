import { KafkaRebalanceError } from '../../text/error.ts';
import { type Config, renewing, type Sasl, type Token } from './security.ts';

const SIGNER = 'aws-msk-iam-sasl-signer-js';

/** Outside Java, MSK takes its signed request as an OAUTHBEARER token, on the same listener. */
export async function readMskIam({ get, fault }: Config, servers: string): Promise<Sasl> {
  const region =
    servers.match(/\.kafka(?:-serverless)?\.([a-z\d-]+)\.amazonaws\.com/)?.[1] ??
    process.env.AWS_REGION ??
    process.env.AWS_DEFAULT_REGION;
  if (!region) throw fault("the broker's name shows no AWS region. Set AWS_REGION.");
  const signer = await import('aws-msk-iam-sasl-signer-js').catch(() => {
    throw fault(`IAM needs AWS's signer. Install it beside kafka-rebalance: npm install ${SIGNER}`);
  });
  const [awsRoleArn, awsRoleSessionName, awsProfileName] = ['awsrolearn', 'awsrolesessionname', 'awsprofilename'].map(
    (name) => get(`jaas.${name}`),
  );
  const sign = (): ReturnType<typeof signer.generateAuthToken> => {
    if (awsRoleArn) return signer.generateAuthTokenFromRole({ region, awsRoleArn, awsRoleSessionName });
    return awsProfileName
      ? signer.generateAuthTokenFromProfile({ region, awsProfileName })
      : signer.generateAuthToken({ region });
  };
  const issue = (): Promise<Token> =>
    sign().then(
      ({ token, expiryTime }) => ({ token, expiresAtMs: expiryTime }),
      (error) => {
        const message = `AWS's signer gave no token (${error?.name}). Check that the AWS credentials are there and have not expired.`;
        throw new KafkaRebalanceError('BROKER_REFUSED', message);
      },
    );
  return { mechanism: 'OAUTHBEARER', token: await renewing(issue) };
}
