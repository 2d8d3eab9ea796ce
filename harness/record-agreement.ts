// Plays the agreement scenarios with real consumers on a real broker, and records what happened. Names pick some.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { planScenario } from '../src/scenario/plan-scenario.ts';
import { agreementCases, RECORDINGS } from './agreement.ts';
import { Broker } from './broker.ts';
import { playScenario } from './play-scenario.ts';

const names = process.argv.slice(2);
const cases = agreementCases().filter(({ name }) => names.length === 0 || names.includes(name));
const runs = names.length > 0 && existsSync(RECORDINGS) ? JSON.parse(readFileSync(RECORDINGS, 'utf8')) : {};

for (const settings of new Set(cases.map(({ brokerSettings }) => JSON.stringify(brokerSettings)))) {
  const broker = await new Broker().start({ settings: JSON.parse(settings) });
  try {
    // The first group of a broker waits for its offsets topic.
    await playScenario(planScenario({ topics: { warm: 1 }, members: 1, duration: '5s' }), broker);
    for (const { name, scenario, digest, brokerSettings } of cases) {
      if (JSON.stringify(brokerSettings) !== settings) continue;
      console.error(`Playing ${name}...`);
      runs[name] = { digest, ...(await playScenario(planScenario(scenario), broker)) };
    }
  } finally {
    await broker.stop();
  }
}
const lines = Object.keys(runs)
  .sort()
  .map((name) => `  ${JSON.stringify(name)}: ${JSON.stringify(runs[name])}`);
writeFileSync(RECORDINGS, `{\n${lines.join(',\n')}\n}\n`);
