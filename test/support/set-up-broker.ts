import { Broker } from '../../harness/broker.ts';
import { QUICK_SETTINGS } from '../../harness/quick-broker.ts';
import { hasJava } from '../../harness/toolchain.ts';

export default async function setUp(project) {
  if (!hasJava()) return;
  const broker = await new Broker().start({ secure: true, settings: QUICK_SETTINGS });
  const { bootstrap, addresses, folder, logFile } = broker;
  project.provide('broker', { bootstrap, addresses, folder, logFile });
  return () => broker.stop();
}
