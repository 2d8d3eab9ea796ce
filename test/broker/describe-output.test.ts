import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, inject, test } from 'vitest';
import { javaArgs } from '../../harness/toolchain.ts';
import { cli, cliJson } from '../support/cli.ts';
import { realGroup } from '../support/real-group.ts';

test.runIf(inject('tools').java)(
  "range on each view of Kafka's own tool equals what a Java group holds",
  async (context) => {
    const group = await realGroup(context, { orders: 7, payments: 4, refunds: 2 });
    await Promise.all([
      group.join('z', 'java', { config: { 'group.instance.id': 'pod-0' } }),
      group.join('a b', 'java'),
      group.join('c', 'java'),
    ]);
    const held = Object.entries(await group.settled()).map(([name, topics]) => [
      group.member(name).standing.memberId,
      Object.fromEntries(Object.entries(topics).map(([topic, list]) => [group.topic(topic), list])),
    ]);
    const describe = async (view) => {
      const tool = javaArgs('org.apache.kafka.tools.consumer.group.ConsumerGroupCommand');
      const args = ['--bootstrap-server', inject('broker').bootstrap, '--describe', '--group', group.id, ...view];
      const { stdout, stderr } = await promisify(execFile)('java', [...tool, ...args]);
      return stderr + stdout;
    };

    for (const view of [[], ['--offsets', '--verbose'], ['--members', '--verbose']]) {
      const [range] = (await cliJson(['compare', '-'], await describe(view))).strategies;
      expect(range).toMatchObject({ strategy: 'range', moved: 0 });
      expect(range.assignment).toEqual(Object.fromEntries(held));
    }
    for (const view of [['--members'], ['--state'], ['--state', '--verbose']]) {
      const refusal = await cli(['compare', '-'], await describe(view));
      expect(refusal).toMatchObject({ status: 2, stderr: expect.stringContaining('kafka-consumer-groups') });
    }
  },
);
