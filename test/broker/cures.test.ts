// A real group has a backlog. The lines of the first advice go into its program as they are, and the backlog must end.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, inject, test } from 'vitest';
import { ROOT, springBootArgs } from '../../harness/toolchain.ts';
import { until } from '../../harness/until.ts';
import { cli, scratchFile } from '../support/cli.ts';
import { realGroup } from '../support/real-group.ts';

const { bootstrap } = inject('broker');
const RECORD_MS = 100;

/** Each takes lines to paste, and gives the program's file and what its handler has finished. */
const PROGRAMS = {
  async KafkaJS(group, lines, context) {
    const [inConsumer, inRun] = [true, false].map((is) =>
      lines.filter((line) => line.startsWith('partitionAssigners') === is).join('\n'),
    );
    const text = `import { setTimeout as sleep } from 'node:timers/promises';
      import kafkajs from 'kafkajs';
      const { Kafka, PartitionAssigners } = kafkajs;
      import { fromAssignor } from 'kafka-rebalance/kafkajs';
      const consumer = new Kafka({ brokers: ['${bootstrap}'], logLevel: 0 }).consumer({
        groupId: '${group.id}', sessionTimeout: 6000, heartbeatInterval: 500, maxWaitTimeInMs: 200,
        ${inConsumer}
      });
      process.on('SIGTERM', () => consumer.disconnect().then(() => process.exit()));
      await consumer.subscribe({ topics: ['${group.topic('t')}'], fromBeginning: true });
      await consumer.run({
        autoCommitInterval: 500,
        ${inRun}
        async eachMessage({ partition, message: { key, value, offset } }) {
          if (String(value) === 'fail') throw new Error('This record cannot be handled');
          await sleep(${RECORD_MS});
          console.log(JSON.stringify({ at: Date.now(), partition, offset: Number(offset), key: String(key) }));
        },
      });`;
    const child = spawn(process.execPath, ['--input-type=module', '--eval', text], {
      cwd: ROOT,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    context.onTestFinished(() => child.kill('SIGKILL'));
    const handled = [];
    createInterface({ input: child.stdout }).on('line', (line) => handled.push(JSON.parse(line)));
    const stop = () => child.kill() && once(child, 'exit');
    return { file: scratchFile(`${group.id}.js`, text), handled: () => handled, stop };
  },

  async Spring(group, lines) {
    const [properties, code] = [true, false].map((is) =>
      lines.filter((line) => line.startsWith('spring.') === is).join('\n'),
    );
    const files = {
      properties: `spring.kafka.consumer.group-id=${group.id}\nspring.kafka.consumer.max-poll-records=40\n${properties.replace('YOUR_DESERIALIZER', 'OrderDeserializer')}`,
      ...(code && {
        [code.startsWith('@Bean') ? 'beans' : 'listener']: code.replace(
          /^void/,
          `@KafkaListener(topics = "${group.topic('t')}", batch = "true") void`,
        ),
      }),
    };
    const name = `m${group.members.size}`;
    const member = await group.load(name, 'spring-boot');
    group.start(name, { processingMs: RECORD_MS, files });
    await until(
      () => member.events.some(({ event }) => event === 'running'),
      () => member.log,
    );
    const handled = () => member.events.filter(({ event }) => event === 'record');
    return { file: scratchFile(`${group.id}.properties`, files.properties), handled, stop: () => member.close() };
  },
};

/** Writes so many records a second to each partition, by default with 40 keys. */
function flow(group, rates, keyOf = (at) => `k${at % 40}`) {
  const [sinceMs, written] = [Date.now(), rates.map(() => 0)];
  let keys = 0;
  group.keyOf = () => keyOf(keys++);
  group.startFlow((topic, partition) => {
    if (topic !== 't') return 0;
    const records = Math.floor(((Date.now() - sinceMs) * rates[partition]) / 1000) - written[partition];
    written[partition] += records;
    return records;
  });
}

async function lagOf(group) {
  const [{ partitions }] = await group.admin.fetchOffsets({ groupId: group.id, topics: [group.topic('t')] });
  const ends = await group.admin.fetchTopicOffsets(group.topic('t'));
  return ends.reduce(
    (sum, end) =>
      sum + Number(end.high) - Math.max(0, partitions.find((each) => each.partition === end.partition).offset),
    0,
  );
}

async function ask(command, group, ...args) {
  const { status, stdout, stderr } = await cli([
    command,
    '--bootstrap-server',
    bootstrap,
    '--group',
    group.id,
    '--json',
    ...args,
  ]);
  if (status > 1) throw new Error(stderr);
  return JSON.parse(stdout);
}

/** doctor's finding of that code, once it has one. */
async function diagnosed(group, program, code, ...args) {
  let findings;
  const isFound = async () => {
    [{ findings }] = (await ask('doctor', group, program.file, ...args)).groups;
    return findings.some((each) => each.code === code && each.severity !== 'info') || sleep(2000);
  };
  await until(isFound, () => JSON.stringify(findings));
  return findings.find((each) => each.code === code);
}

/** The old program stops only once the group has let the new one in. */
async function deploy(group, old, start) {
  const program = await start();
  await until(
    async () => (await group.admin.describeGroups([group.id])).groups[0].members.length > 1,
    'the new member to join',
  );
  await old.stop();
  return program;
}

const firstLinesOf = ({ remedies }) => remedies.find(({ remedy }) => remedy.kind !== 'act').lines;

async function expectBacklogToEnd({ expect }, group, programs, perSecond, setAside = 0) {
  await until(async () => (await lagOf(group)) < 1.5 * perSecond, 'the backlog to end while the traffic goes on');
  await group.stopFlow();
  await until(async () => (await lagOf(group)) === 0, 'the last commit');
  const written = (await group.admin.fetchTopicOffsets(group.topic('t'))).reduce(
    (sum, { high }) => sum + Number(high),
    0,
  );
  const handled = new Set(
    programs.flatMap((each) => each.handled()).map(({ partition, offset }) => `${partition} ${offset}`),
  );
  expect(handled.size).toBe(written - setAside);
}

describe.runIf(inject('tools').java).for(['KafkaJS', 'Spring'])(
  'the first advice ends the backlog of %s',
  { concurrent: true },
  (client) => {
    const start = PROGRAMS[client];
    // Resolving its jars blocks this process, and with it the traffic of any test that has begun.
    beforeAll(() => void springBootArgs(), 600_000);

    test.for([
      ['too few members', [4, 4, 4, 4, 4, 4], 'falling-behind'],
      ['a hot partition', [24, 1, 1], 'hot-partition'],
    ])('with %s', async ([, rates, code], context) => {
      const { expect } = context;
      const perSecond = rates.reduce((sum, rate) => sum + rate);
      const group = await realGroup(context, { t: rates.length });
      const before = await start(group, [], context);
      flow(group, rates);
      await until(async () => (await lagOf(group)) > 400, 'a backlog');
      const lines = firstLinesOf(await diagnosed(group, before, code));
      const tuned = await ask('tune', group, '--config', before.file);
      const after = await deploy(group, before, () => start(group, lines, context));
      await expectBacklogToEnd(context, group, [before, after], perSecond);

      // A batch listener's threads are no setting, so tune has no answer for them.
      if (client === 'Spring' && code === 'hot-partition')
        return expect(tuned.findings[0].remedies[0].lines[0]).toContain('KeyOrderedBatch.run');
      await after.stop();
      const most = tuned.runs.after.mostRecordsPerSecond;
      await group.write((_, partition) => Math.round((12 * most * rates[partition]) / perSecond));
      const asTuned = await start(group, tuned.lines, context);
      await until(async () => (await lagOf(group)) === 0, 'the new backlog to end');
      // The first and the last tenth have the start of the threads, and the end of the first partitions.
      const times = asTuned.handled().map(({ at }) => at);
      const [from, to] = [0.1, 0.9].map((part) => Math.round(part * times.length));
      const measured = (1000 * (to - from)) / (times[to] - times[from]);
      console.log(
        `${client}, ${code}: tune predicts ${most.toFixed(1)} records a second with ${tuned.lines}, and ${measured.toFixed(1)} were measured.`,
      );
      expect(Math.abs(most / measured - 1)).toBeLessThan(0.1);
    });

    test.runIf(client === 'KafkaJS')(
      'and tune then gives no verdict on the group until it knows of that change',
      async (context) => {
        const group = await realGroup(context, { t: 1 });
        const line = "partitionAssigners: [fromAssignor('sticky', { processing: { concurrency: 10 } })],";
        const [byKey, other] = [await start(group, [line], context), await realGroup(context, { t: 6 })];
        const byPartition = await start(other, ['partitionsConsumedConcurrently: 6,'], context);
        flow(group, [30]);
        flow(other, [5, 5, 5, 5, 5, 5]);
        await until(() => [byKey, byPartition].every((each) => each.handled().length > 600), 'records to flow');
        for (const [each, { file }] of [
          [group, byKey],
          [other, byPartition],
        ]) {
          await context.expect(ask('tune', each, '--processing', '100ms')).rejects.toThrow('--config');
          context
            .expect(await ask('tune', each, '--processing', '100ms', '--config', file))
            .toMatchObject({ members: 1, lines: [] });
        }
      },
    );

    test.runIf(client === 'KafkaJS').for([
      ['one key is too hot', (at) => (at % 3 ? 'hot' : `k${at}`), []],
      ['records have no key', () => null, ['--processing', '100ms']],
    ])('where %s, and more handlers would not help', async ([, keyOf, args], context) => {
      const group = await realGroup(context, { t: 1 });
      const withOption = (more) => [
        `partitionAssigners: [fromAssignor('sticky', { processing: { concurrency: 10, ${more} } })],`,
      ];
      const before = await start(group, withOption(''), context);
      flow(group, [30], keyOf);
      await until(async () => (await lagOf(group)) > 500, 'a backlog');
      const finding = await diagnosed(group, before, 'falling-behind', ...args);
      context.expect(finding.fix).toMatch(/^Its keys hold it back/);
      await context
        .expect(ask('tune', group, '--config', before.file, '--processing', '100ms'))
        .rejects.toThrow('keys hold it back');
      const lines = finding.remedies.flatMap((each) => each.lines ?? []);
      const after = await deploy(group, before, () => start(group, withOption(lines.join(' ')), context));
      await expectBacklogToEnd(context, group, [before, after], 30);
    });

    test('with a failing record', async (context) => {
      const group = await realGroup(context, { t: 1, 't-dlt': 1 });
      const before = await start(group, [], context);
      flow(group, [4]);
      await until(() => before.handled().length > 25, 'records to flow');
      await group.write((topic) => Number(topic === 't'), 'fail');
      await until(async () => (await lagOf(group)) > 60, 'a backlog');
      const lines = firstLinesOf(await diagnosed(group, before, 'stalled', '--max-lag', '5s'));
      await before.stop();
      const after = await start(group, lines, context);
      await expectBacklogToEnd(context, group, [before, after], 4, 1);
      context.expect(await group.admin.fetchTopicOffsets(group.topic('t-dlt'))).toMatchObject([{ high: '1' }]);
    });
  },
);
