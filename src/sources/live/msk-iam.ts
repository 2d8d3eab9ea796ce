import { KafkaRebalanceError } from '../../text/error.ts';
import { type LoginConfig, renewing, type Sasl, type Token } from './security.ts';

const SIGNER = 'aws-msk-iam-sasl-signer-js';
/** The JAAS options of AWS's Java library that are followed here, or that do not bear on who logs in. */
const KNOWN_OPTIONS =
  /^aws(ProfileName|RoleArn|RoleSessionName|StsRegion|DebugCreds|MaxRetries|MaxBackOffTimeMs|AddDefaultProviders)$/i;

/** Outside Java, MSK takes its signed request as an OAUTHBEARER token, on the same listener. */
export async function readMskIam({ get, fault }: LoginConfig, options: string[], servers: string): Promise<Sasl> {
  const region =
    servers.match(/\.kafka(?:-serverless)?\.([a-z\d-]+)\.amazonaws\.com/)?.[1] ??
    process.env.AWS_REGION ??
    process.env.AWS_DEFAULT_REGION;
  if (!region) throw fault("the broker's name shows no AWS region. Set AWS_REGION.");
  const elsewhere = (get('jaas.awsstsregion') ?? region) !== region ? 'awsStsRegion' : undefined;
  const unknown = options.find((name) => /^aws[a-z]{1,40}$/i.test(name) && !KNOWN_OPTIONS.test(name)) ?? elsewhere;
  if (unknown)
    throw fault(
      `AWS's signer for Node cannot follow ${unknown}, so the login could differ from Java's. Describe the role in a profile of your AWS config file, and give only awsProfileName.`,
    );
  const signer = await import('aws-msk-iam-sasl-signer-js').catch(() => {
    throw fault(`IAM needs AWS's signer. Install it beside kafka-rebalance: npm install ${SIGNER}`);
  });
  const [awsRoleArn, awsRoleSessionName, awsProfileName] = ['awsrolearn', 'awsrolesessionname', 'awsprofilename'].map(
    (name) => get(`jaas.${name}`),
  );
  const sign = (): ReturnType<typeof signer.generateAuthToken> => {
    const asRole = awsRoleArn && (() => signer.generateAuthTokenFromRole({ region, awsRoleArn, awsRoleSessionName }));
    // As in Java, the role is tried only if the profile gives no credentials.
    if (awsProfileName)
      return signer.generateAuthTokenFromProfile({ region, awsProfileName }).catch(asRole || undefined);
    return asRole ? asRole() : signer.generateAuthToken({ region });
  };
  const issue = (): Promise<Token> =>
    sign().then(
      ({ token, expiryTime }) => ({ token, expiresAtMs: expiryTime }),
      (error) => {
        const message = `AWS's signer gave no token (${error?.name}). Check that the AWS credentials are there and have not expired.`;
        throw new KafkaRebalanceError('BROKER_REFUSED', message);
      },
    );
  return { mechanism: 'OAUTHBEARER', token: renewing(issue) };
}
