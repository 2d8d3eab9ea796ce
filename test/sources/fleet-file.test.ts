// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are a fleet file's variables.
import { readFileSync } from 'node:fs';
import { loadAll } from 'js-yaml';
import { beforeEach, expect, test, vi } from 'vitest';
import { doubtsAboutReceivers, policyOf } from '../../src/sources/fleet/fleet.ts';
import { readFleetFile } from '../../src/sources/fleet/fleet-file.ts';
import { scratchFile } from '../support/cli.ts';

const CLUSTERS = "clusters:\n  prod: { bootstrapServers: 'a:9092' }\n";
const read = (text) => readFleetFile(scratchFile('fleet.yaml', text));

beforeEach(() => {
  for (const name of ['ALERTMANAGER_URL', 'PAYMENTS_HOOK', 'SLACK_HOOK'])
    vi.stubEnv(name, 'https://hooks.example/s3cret\n');
});

test('every entry that matches applies, and a later one wins', async () => {
  const fleet = await readFleetFile('examples/fleet.yaml');
  expect(policyOf(fleet, 'prod', 'billing-eu')).toEqual({ maxLagMs: 120_000, labels: { team: 'payments' } });
  expect(policyOf(fleet, 'staging', 'billing-eu')).toEqual({ labels: { team: 'platform' } });
  expect(policyOf(fleet, 'prod', 'nightly-export').runsEveryMs).toBe(86_400_000);
  expect(policyOf(fleet, 'prod', 'console-consumer-7').ignore).toBe(true);
  expect(fleet.notify[1]).toEqual({
    url: new URL('https://hooks.example/s3cret'),
    format: 'slack',
    labels: { team: 'payments' },
    severity: 'error',
  });
});

test('a later entry takes a group back from those that are ignored, and adds to its labels', async () => {
  const fleet = await read(
    `${CLUSTERS}groups:\n- { match: '*', ignore: true, labels: { tier: 1 } }\n- { match: a, ignore: False, labels: { team: b } }`,
  );
  expect(policyOf(fleet, 'prod', 'a')).toEqual({ ignore: false, labels: { tier: '1', team: 'b' } });
});

test("reads the manifest's file, and finds a login beside it", async () => {
  const login = scratchFile('prod.properties', '');
  const [{ data }] = loadAll(readFileSync('examples/deploy/kubernetes.yaml', 'utf8'));
  expect((await read(data['fleet.yaml'])).clusters).toMatchObject([{ commandConfig: login }]);
});

test('doubts a receiver whose labels no group can have', async () => {
  const notify = ['team: pay', 'team: p*', 'group: a', 'team: pya', 'teem: pay'].map(
    (label) => `- { url: 'http://a', labels: { ${label} } }`,
  );
  const fleet = await read(`${CLUSTERS}groups: [{ match: a, labels: { team: pay } }]\nnotify:\n${notify.join('\n')}`);
  expect(doubtsAboutReceivers(fleet).map((text) => text.split(' can')[0])).toEqual(['Receiver 4', 'Receiver 5']);
});

test('takes a list of brokers, and sections with nothing in them', async () => {
  const fleet = await read('clusters:\n  prod:\n    bootstrapServers: [a:1, b:2]\ngroups:\nnotify:\n');
  expect(fleet).toEqual({ clusters: [{ name: 'prod', bootstrapServers: 'a:1,b:2' }], groups: [], notify: [] });
});

test.each([
  ['groups:\n- match: a\n  maxlag: 2m', /:5: unknown key "maxlag".*maxLag/],
  ['groups:\n- match: a\n  maxLag: 120', /:5: groups\[0\].maxLag must be a time/],
  ['groups:\n- match: a\n  cluster: prd', /:5: this cluster is not under clusters.*prod/],
  ['groups:\n- maxLag: 2m', /:4: groups\[0\].match must be a name/],
  ['groups:\n- match: a\n  labels:\n    my-team: b', /:6: Prometheus refuses the label "my-team"/],
  ['groups:\n- match: a\n  labels:\n    severity: high', /:6: each alert has a label "severity"/],
  ['groups:\n- match: a\n  ignore: perhaps', /:5: groups\[0\].ignore must be true or false/],
  ['notify:\n- url: ${env:NOT_SET_HERE}', /:4: the environment variable NOT_SET_HERE is not set/],
  ['notify:\n- url: ${s3cret}', /:4: write a variable as/],
  ['notify:\n- url: hooks.example/s3cret', /:4: notify\[0\].url must be an address/],
  [
    'notify:\n- url: ${env:SLACK_HOOK}\n  format: ${env:SLACK_HOOK}',
    /:5: notify\[0\].format must be json, slack or alertmanager/,
  ],
  ['notify:\n- https://hooks.example/s3cret', /:4: notify\[0\] must be a mapping/],
  ['notify:\n- { https://hooks.example/s3cret }', /:4: unknown key/],
  ['  other: { bootstrapServers: ${env:B} }', /:3: inside \{ \}, put quotes/],
  ['  other: { bootstrapServers: a:1,b:2 }', /:3: inside \{ \}, put quotes/],
  ['  other: { bootstrapServers: a:1, commandConfig: none }', /:3: commandConfig names no file/],
  ['pageUrl: https://me:s3cret@page.example', /:3: .*must not hold a login/],
  ["  other: { bootstrapServers: 'me:s3cret@b:9092' }", /:3: clusters.other.bootstrapServers must be/],
  ["  prod: { bootstrapServers: 'b:9092' }", /:3: .*(twice|duplicate)/],
])('refuses %j with its line, and without its secret', async (text, message) => {
  const error = await read(CLUSTERS + text).catch((each) => each);
  expect(error.message).toMatch(message);
  expect(error.message).not.toContain('s3cret');
});
