import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { javaArgs, QUICK_START } from './toolchain.ts';
import { until } from './until.ts';

const run = promisify(execFile);

export const LOGIN = { username: 'reader', password: 'correct-horse-battery' };

export interface BrokerOptions {
  port?: number;
  settings?: Record<string, string | number | boolean>;
  /** Adds a TLS listener that wants SASL PLAIN or SCRAM, and one that wants a client certificate. */
  secure?: boolean;
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** A real one-node Apache Kafka on 127.0.0.1, with its data in a temporary folder. */
export class Broker {
  readonly folder = mkdtempSync(join(tmpdir(), 'kafka-rebalance-'));
  readonly logFile = join(this.folder, 'server.log');
  readonly addresses: Record<string, string> = {};
  readonly #configFile = join(this.folder, 'server.properties');
  #process: ChildProcess | undefined;

  get bootstrap(): string {
    return this.addresses.PLAINTEXT;
  }

  async start(options: BrokerOptions = {}): Promise<this> {
    try {
      await this.#format(options);
      await this.launch();
      return this;
    } catch (error) {
      await this.stop();
      throw error;
    }
  }

  async launch(): Promise<void> {
    const child = spawn('java', [...javaArgs('kafka.Kafka'), this.#configFile], {
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    this.#process = child;
    let started = false;
    let recent = '';
    child.stderr.on('data', (chunk: Buffer) => {
      appendFileSync(this.logFile, chunk);
      recent = (recent + chunk).slice(-100_000);
      started ||= recent.includes('Kafka Server started');
    });
    await until(() => started || child.exitCode !== null || child.signalCode !== null, 'the broker to start');
    if (!started)
      throw new Error(`The broker did not start:\n${recent.match(/^.*(?:Exception|ERROR).*$/gm)?.join('\n')}`);
  }

  async exited(): Promise<void> {
    const child = this.#process;
    if (child && child.exitCode === null && child.signalCode === null) await once(child, 'close');
  }

  /** Ends the process and keeps its data, so that `launch` restarts it. */
  async halt(): Promise<void> {
    this.#process?.kill('SIGKILL');
    await this.exited();
  }

  async stop(): Promise<void> {
    await this.halt();
    rmSync(this.folder, { recursive: true, force: true });
  }

  async #format({ port, settings, secure }: BrokerOptions): Promise<void> {
    this.addresses.PLAINTEXT = `127.0.0.1:${port ?? (await freePort())}`;
    for (const name of secure ? ['SASL_SSL', 'SSL'] : []) this.addresses[name] = `127.0.0.1:${await freePort()}`;
    const controller = `127.0.0.1:${await freePort()}`;
    const listeners = Object.entries(this.addresses).map(([name, address]) => `${name}://${address}`);
    const config = {
      'process.roles': 'broker,controller',
      'node.id': 1,
      'controller.quorum.voters': `1@${controller}`,
      'controller.listener.names': 'CONTROLLER',
      listeners: [...listeners, `CONTROLLER://${controller}`].join(),
      'listener.security.protocol.map': 'CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL',
      'advertised.listeners': listeners.join(),
      'log.dirs': join(this.folder, 'data'),
      'offsets.topic.replication.factor': 1,
      'offsets.topic.num.partitions': 2,
      'transaction.state.log.replication.factor': 1,
      'transaction.state.log.min.isr': 1,
      'share.coordinator.state.topic.replication.factor': 1,
      'share.coordinator.state.topic.min.isr': 1,
      ...(secure ? await this.#securitySettings() : {}),
      ...settings,
    };
    const lines = Object.entries(config).map(([key, value]) => `${key}=${String(value).replaceAll('\\', '\\\\')}\n`);
    writeFileSync(this.#configFile, lines.join(''));
    const users = ['SCRAM-SHA-256', 'SCRAM-SHA-512'].flatMap((mechanism) =>
      secure ? ['--add-scram', `${mechanism}=[name=${LOGIN.username},password=${LOGIN.password}]`] : [],
    );
    const clusterId = `k${randomBytes(16).toString('base64url').slice(1)}`;
    await run('java', [
      ...javaArgs('kafka.tools.StorageTool', [...QUICK_START, '-Dlog.level=WARN']),
      'format',
      '-t',
      clusterId,
      '-c',
      this.#configFile,
      ...users,
    ]);
  }

  /** One self-signed certificate, `cert.pem` with `key.pem`, serves as authority, server and client. */
  async #securitySettings(): Promise<Record<string, string>> {
    const [key, cert, both] = ['key.pem', 'cert.pem', 'keystore.pem'].map((name) => join(this.folder, name));
    const request = 'req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
    await run('openssl', [...request.split(' '), '-keyout', key, '-out', cert]);
    writeFileSync(both, readFileSync(key, 'utf8') + readFileSync(cert, 'utf8'));
    const modules = 'org.apache.kafka.common.security';
    return {
      'ssl.keystore.type': 'PEM',
      'ssl.keystore.location': both,
      'ssl.truststore.type': 'PEM',
      'ssl.truststore.location': cert,
      'listener.name.ssl.ssl.client.auth': 'required',
      'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512',
      'listener.name.sasl_ssl.plain.sasl.jaas.config': `${modules}.plain.PlainLoginModule required user_${LOGIN.username}="${LOGIN.password}";`,
      'listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config': `${modules}.scram.ScramLoginModule required;`,
      'listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config': `${modules}.scram.ScramLoginModule required;`,
    };
  }
}
