import 'reflect-metadata';
import { Controller, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ClientKafka, MessagePattern, Transport } from '@nestjs/microservices';
import { cooperativeSticky, range, sticky } from 'kafka-rebalance/kafkajs';
import { firstValueFrom, timeout } from 'rxjs';
import { inject, test } from 'vitest';
import { until } from '../../harness/until.ts';
import { realGroup } from '../support/real-group.ts';

const PATTERNS = ['a', 'b', 'c'];

/** What the decorators would write: a controller that answers each pattern once `mayAnswer` settles. */
function serverModule(patterns, mayAnswer) {
  class Echo {}
  for (const pattern of patterns) {
    const descriptor = { value: async (request) => mayAnswer.then(() => `${request} answered`) };
    MessagePattern(pattern)(Echo.prototype, pattern, descriptor);
    Object.defineProperty(Echo.prototype, pattern, descriptor);
  }
  Controller()(Echo);
  class App {}
  Module({ controllers: [Echo] })(App);
  return App;
}

test.runIf(inject('tools').java).concurrent.for(Object.entries({ sticky, cooperativeSticky, range }))(
  'with %s a NestJS gateway gets its replies after scaling from one replica to three',
  async ([, assigner], context) => {
    const sizes = PATTERNS.flatMap((pattern) => [
      [pattern, 1],
      [`${pattern}.reply`, 3],
    ]);
    const group = await realGroup(context, Object.fromEntries(sizes));
    const patterns = PATTERNS.map((pattern) => group.topic(pattern));
    const options = () => ({
      client: { brokers: [inject('broker').bootstrap], logLevel: 0 },
      consumer: { groupId: group.id, partitionAssigners: [assigner], heartbeatInterval: 200, maxWaitTimeInMs: 100 },
      subscribe: { fromBeginning: true },
    });

    let answer;
    const mayAnswer = new Promise((resolve) => (answer = resolve));
    const server = await NestFactory.createMicroservice(serverModule(patterns, mayAnswer), {
      transport: Transport.KAFKA,
      options: options(),
      logger: false,
    });
    context.onTestFinished(() => answer() ?? server.close());
    await server.listen();

    const startReplica = async () => {
      const gateway = new ClientKafka(options());
      context.onTestFinished(() => gateway.close());
      for (const pattern of patterns) gateway.subscribeToResponseOf(pattern);
      await gateway.connect();
      return gateway;
    };
    const askAll = (gateway) =>
      Promise.all(patterns.map((pattern) => firstValueFrom(gateway.send(pattern, pattern).pipe(timeout(60_000)))));
    const answers = patterns.map((pattern) => `${pattern} answered`);

    const first = await startReplica();
    const pending = askAll(first);
    const replicas = [first, await startReplica(), await startReplica()];
    const seats = () => replicas.flatMap((each) => Object.entries(each.getConsumerAssignments()).map(String));
    await until(
      () => new Set(seats()).size === 9,
      () => `a reply partition for everyone: ${seats()}`,
    );
    answer();
    context.expect(await pending).toEqual(answers);
    context.expect(await Promise.all(replicas.map(askAll))).toEqual([answers, answers, answers]);
  },
);
