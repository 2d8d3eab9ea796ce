import {
  confluentJs,
  findChromium,
  findFirefox,
  hasJava,
  javaArgs,
  newNode,
  pythonWithClients,
  works,
} from '../../harness/toolchain.ts';

const TOOLS = {
  java: ['a JDK (17 or newer) and Maven', () => hasJava() && javaArgs('Oracle')],
  node: ['Node 22.22 or newer, or micromamba to install it', () => hasJava() && newNode()],
  python: ['Python 3 with venv', () => hasJava() && pythonWithClients()],
  confluent: ["a C++ compiler and micromamba, for Confluent's JavaScript client", () => hasJava() && confluentJs()],
  chromium: ['Chromium on the PATH or in CHROMIUM', findChromium],
  prometheus: [
    'Prometheus and promtool on the PATH',
    () => works('prometheus', '--version') && works('promtool', '--version'),
  ],
  alertmanager: ['prometheus-alertmanager on the PATH', () => works('prometheus-alertmanager', '--version')],
  firefox: ['Firefox on the PATH or in FIREFOX', findFirefox],
};

export default function setUp(project) {
  const tools = {};
  for (const [name, [needs, find]] of Object.entries(TOOLS)) {
    tools[name] = Boolean(find());
    if (tools[name] || (['node', 'python', 'confluent'].includes(name) && !tools.java)) continue;
    if (process.env.CI) throw new Error(`CI is set, so every test must run. Install ${needs}.`);
    console.warn(`SKIPPING the tests that need ${needs}.`);
  }
  project.provide('tools', tools);
}
