import kafkajs from 'kafkajs';
import { Broker } from '../../harness/broker.ts';
import { QUICK_SETTINGS } from '../../harness/quick-broker.ts';
import { hasJava } from '../../harness/toolchain.ts';
import { until } from '../../harness/until.ts';

/** Only a resource that a test gives an ACL is closed to others. */
const OPEN_AUTHORIZER = {
  'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
  'allow.everyone.if.no.acl.found': true,
};

export default async function setUp(project) {
  if (!hasJava()) return;
  const broker = await new Broker().start({ secure: true, settings: { ...QUICK_SETTINGS, ...OPEN_AUTHORIZER } });
  const { bootstrap, addresses, folder, logFile } = broker;
  // The first question about a group makes the offsets topic, and whoever asks logs that there is no coordinator.
  const admin = new kafkajs.Kafka({ brokers: [bootstrap], logLevel: kafkajs.logLevel.NOTHING }).admin();
  await admin.connect();
  await until(() => admin.describeGroups(['first']).catch(() => false), 'a coordinator');
  await admin.disconnect();
  project.provide('broker', { bootstrap, addresses, folder, logFile });
  return () => broker.stop();
}
