import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { cli, scratchFile } from '../support/cli.ts';

const S = 'MARKEDsecret';
const GROUP = 'topics: { t: 2 }\nmembers: 2\nduration: 10s';

const FILES = {
  'client.properties': `bootstrap.servers=h:9092\nsecurity.protocol=SASL_SSL\nsasl.username=svc\nsasl.password=${S}`,
  'jaas.properties': `sasl.jaas.config=M required username="u" password="${S}"; note: rotate\nsecurity.protocol=${S}`,
  'app.env': `KAFKA_BROKERS=h:9092\nKAFKA_SASL_PASSWORD=${S}\nKAFKA_SESSION_TIMEOUT_MS=9000 KAFKA_KEY=${S}`,
  'one-line.properties': ['session.timeout.ms=9000', 'auto.offset.reset=latest', 'partition.assignment.strategy=range']
    .concat('enable.auto.commit=true', 'group.protocol=classic', 'group.instance.id=pod', 'max.poll.records=$X')
    .map((line) => `${line} sasl.password=${S}`)
    .join('\n'),
  'placeholders.properties': `session.timeout.ms=\${A:${S}}\nmax.poll.records=\${B} ${S}\nheartbeat.interval.ms=${S}`,
  'application.yml': `spring:\n  kafka.consumer.max-poll-records: 5\n---\nspring.config.activate.on-profile: a password=${S}\nspring.kafka.consumer.heartbeat-interval: ${S}\npassword=${S} kafka.sesion.timeout.ms: 1`,
  'options.json': `{ "groupId": "g", "sessionTimeout": ["${S}"], "sasl": { "password": "${S}" } }`,
  'broken.json': `{ "password": ${S}" "a": 1 }`,
  'tag.yaml': `password: !${S}é x`,
  'alias.yaml': `a:\n  password: *${S}`,
  'password.txt': S,
  'key.pem': `-----BEGIN PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n${S}\n-----END PRIVATE KEY-----`,
  'module.js': `password=${S}`,
  'topic.yaml': `topics: { t: ${S} }\nmembers: 2`,
  'run-on-topic.yaml': `topics: { t: 1 }\nmembers: [{ id: a, topics: [t password=${S}] }]`,
  'login.yaml': `${GROUP}\nconfig:\n  sasl.password: ${S}\n  ssl.key.password: ${S}`,
  'run-on-value.yaml': `${GROUP}\nconfig:\n  partition.assignment.strategy: range sasl.password=${S}`,
  'run-on-key.yaml': `${GROUP}\nconfig: { sasl_password=${S} }`,
  'comma-in-value.yaml': `${GROUP}\nconfig: { sasl.password: ab,${S} }`,
  'client.yaml': `${GROUP}\nclient: ${S}`,
  'describe.txt': `$ export PASSWORD=${S}\n${readFileSync('examples/describe.txt', 'utf8')}`,
  'app.log': `sasl.password = ${S}\n${readFileSync('examples/broker.log', 'utf8').replaceAll('\n', ` password=${S}\n`)}`,
};

const CLOSED_PORT = ['--bootstrap-server', '127.0.0.1:1', '--group', 'g', '--command-config'];
const COMMANDS = [
  ['assign'],
  ['assign', 'examples/group.yaml', '--strategy'],
  ['compare'],
  ['inspect', '--json'],
  ['simulate'],
  ['check'],
  ['check', '--json'],
  ['explain', '--json'],
  ['watch', ...CLOSED_PORT],
];
const WRITE_PAGES = ['compare', 'inspect', 'simulate', 'explain'];

test.concurrent.for(Object.entries(FILES))('no command shows the secret in %s', async ([name, text]) => {
  const file = scratchFile(name, text);
  for (const args of COMMANDS) {
    const page = scratchFile(`${name}.html`);
    const { stdout, stderr } = await cli([...args, file, ...(WRITE_PAGES.includes(args[0]) ? ['--html', page] : [])]);
    const shown = stdout + stderr + (existsSync(page) ? readFileSync(page, 'utf8') : '');
    expect(shown.length, args.join(' ')).toBeGreaterThan(0);
    expect(shown.includes(S), `${args.join(' ')}: ${stdout}${stderr}`).toBe(false);
    expect(stderr).not.toMatch(/^\s+at /m);
  }
});
