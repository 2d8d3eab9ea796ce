import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isBrokerKey } from '../src/profiles/settings.ts';
import { override, type Scenario } from '../src/simulator.ts';
import { loadDocuments } from '../src/sources/yaml.ts';
import { QUICK_SETTINGS } from './quick-broker.ts';
import { ROOT } from './toolchain.ts';

const FOLDER = join(ROOT, 'test', 'fixtures', 'scenarios');
export const RECORDINGS = join(ROOT, 'test', 'fixtures', 'real-runs.json');

/** These are about what a broker does at its own pace. The others get quick timeouts. */
const ON_A_DEFAULT_BROKER = ['new-protocol-lone-slow-member'];

export interface AgreementCase {
  name: string;
  /** With the broker's settings in it. */
  scenario: Scenario;
  brokerSettings: Record<string, string | number>;
  /** Ties a recording to the scenario that it is of. */
  digest: string;
}

export function agreementCases(): AgreementCase[] {
  return readdirSync(FOLDER).map((file) => {
    const name = file.replace('.yaml', '');
    const brokerSettings = ON_A_DEFAULT_BROKER.includes(name) ? {} : QUICK_SETTINGS;
    const set = Object.fromEntries(Object.entries(brokerSettings).filter(([key]) => isBrokerKey(key)));
    const scenario = override(loadDocuments(readFileSync(join(FOLDER, file), 'utf8'), file)[0] as Scenario, { set });
    const digest = createHash('sha256').update(JSON.stringify(scenario)).digest('hex').slice(0, 12);
    return { name, scenario, brokerSettings, digest };
  });
}
