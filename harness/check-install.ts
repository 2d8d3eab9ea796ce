// Installs the package outside the checkout, as users do, and runs every command and entry point from there.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { freePort } from './broker.ts';
import { ROOT } from './toolchain.ts';

const EXAMPLES = 'node_modules/kafka-rebalance/examples';
const COMMANDS: [args: string, status: number, output: string][] = [
  [`compare ${EXAMPLES}/describe.txt --add 1 --html page.html`, 0, 'Recommended: cooperative-sticky'],
  [`assign ${EXAMPLES}/group.yaml --strategy ./${EXAMPLES}/failover-assignor.js`, 0, 'failover:'],
  [`inspect ${EXAMPLES}/describe.txt`, 0, 'uneven-load'],
  [`simulate ${EXAMPLES}/scenarios/slow-batch.yaml`, 0, 'slow-batch-loop'],
  [`check ${EXAMPLES}/application.yml --processing 800ms`, 1, 'slow-batch-loop'],
  [
    `doctor ${EXAMPLES}/incident/broker.log ${EXAMPLES}/incident/application.yml --html page.html`,
    1,
    'max-poll-records',
  ],
  [`tune ${EXAMPLES}/scenarios/hot-spot.yaml --html page.html`, 0, 'loadAware'],
  [
    `inspect --bootstrap-server 127.0.0.1:${await freePort()} --command-config iam.properties`,
    2,
    'npm install aws-msk-iam-sasl-signer-js',
  ],
  [`explain ${EXAMPLES}/broker.log`, 0, 'poll-timeout'],
  [`watch --bootstrap-server 127.0.0.1:${await freePort()} --group g`, 3, 'ECONNREFUSED'],
  ['playground --no-open --html page.html', 0, 'page.html'],
];
const EXPORTS = {
  '': 'assign',
  '/kafkajs': 'sticky',
  '/confluent': 'createConsumer',
  '/platformatic': 'sticky',
  '/protocol': 'leadGroup',
  '/simulator': 'simulate',
  '/doctor': 'doctor',
};

const MOST_BYTES = 8_000_000;

function checkLight(modules: string): void {
  assert.deepEqual(
    readdirSync(modules).filter((name) => !name.startsWith('.')),
    ['kafka-rebalance'],
  );
  const files = readdirSync(modules, { recursive: true, encoding: 'utf8' });
  assert.deepEqual(
    files.filter((file) => file.endsWith('.node')),
    [],
  );
  const bytes = files.reduce((sum, file) => sum + statSync(join(modules, file)).size, 0);
  assert.ok(bytes <= MOST_BYTES, `${bytes} bytes`);
  console.log(`One package of ${(bytes / 1e6).toFixed(1)} MB`);
}

function checkInstall(source: string, cwd: string): void {
  mkdirSync(cwd);
  writeFileSync(join(cwd, 'package.json'), '{}');
  writeFileSync(join(cwd, 'iam.properties'), 'security.protocol=SASL_SSL\nsasl.mechanism=AWS_MSK_IAM');
  const install = spawnSync('npm', ['install', '--loglevel=warn', source], { cwd, encoding: 'utf8' });
  assert.equal(install.status, 0, install.stderr);
  // From a git URL npm builds the package first, with the warnings of the tools for that.
  if (source.endsWith('.tgz')) assert.doesNotMatch(install.stderr, /warn/i);
  checkLight(join(cwd, 'node_modules'));
  for (const [args, status, output] of COMMANDS) {
    const run = spawnSync(join(cwd, 'node_modules', '.bin', 'kafka-rebalance'), args.split(' '), {
      cwd,
      encoding: 'utf8',
      env: { ...process.env, AWS_REGION: 'eu-west-1' },
    });
    assert.equal(run.status, status, `${args}: ${run.stderr}`);
    assert.ok((run.stdout + run.stderr).includes(output), `${args}: ${run.stdout}`);
  }
  execFileSync('npm', ['install', '--loglevel=error', 'kafkajs@2.2.4'], { cwd });
  for (const [path, name] of Object.entries(EXPORTS)) {
    const both = `import('kafka-rebalance${path}').then((esm) => console.log(typeof esm.${name}, typeof require('kafka-rebalance${path}').${name}))`;
    assert.equal(execFileSync(process.execPath, ['-e', both], { cwd, encoding: 'utf8' }), 'function function\n');
  }
  for (const load of ["import('kafka-rebalance/doctor')", "Promise.resolve(require('kafka-rebalance/doctor'))"]) {
    const program = `${load}.then(({ check }) => check(['${EXAMPLES}/application.yml'], { processing: '800ms' })).then(({ findings }) => console.log(findings[0].code))`;
    assert.equal(execFileSync(process.execPath, ['-e', program], { cwd, encoding: 'utf8' }), 'slow-batch-loop\n');
  }
  console.log(`Works when installed from ${source}`);
}

const folder = mkdtempSync(join(tmpdir(), 'kafka-rebalance-install-'));
try {
  const packed = execFileSync('npm', ['pack', '--silent', '--pack-destination', folder], {
    cwd: ROOT,
    encoding: 'utf8',
  });
  checkInstall(join(folder, String(packed.trim().split('\n').at(-1))), join(folder, 'packed'));
  // This one installs the last commit.
  checkInstall(`git+${pathToFileURL(join(ROOT, '.')).href.replace(/\/$/, '')}`, join(folder, 'git'));
} finally {
  rmSync(folder, { recursive: true, force: true });
}
