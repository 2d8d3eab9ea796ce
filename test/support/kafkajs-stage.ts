import kafkajs from 'kafkajs';
import { inject } from 'vitest';
import { until } from '../../harness/until.ts';
import { realGroup } from './real-group.ts';

const QUICK = { sessionTimeout: 10_000, heartbeatInterval: 200, maxWaitTimeInMs: 100 };

/**
 * KafkaJS consumers of one group in this process, all with the given `partitionAssigners`. It keeps books of the records that
 * they handle, and of the names in KafkaJS's interface that they use.
 */
export async function kafkaJsStage(context, partitionAssigners, topics, client = {}) {
  const group = await realGroup(context, topics);
  const topic = group.topic(Object.keys(topics)[0]);
  const kafka = new kafkajs.Kafka({
    brokers: [inject('broker').bootstrap],
    logLevel: kafkajs.logLevel.NOTHING,
    ...client,
  });
  const [used, handled, members] = [new Set(), [], []];
  const watched = (kind, target) =>
    new Proxy(target, {
      get(_, key) {
        used.add(`${kind}.${String(key)}`);
        return target[key];
      },
    });
  const noted = (kind, options) => {
    for (const key of Object.keys(options)) used.add(`${kind}.${key}`);
    return options;
  };
  const record = ({ topic, partition, message }) => void handled.push(`${topic} ${partition} ${message.offset}`);

  /** Connects and subscribes. `events` has each event's payloads. */
  async function create({ config, subscription = { topics: [topic], fromBeginning: true }, run = {} } = {}) {
    const real = kafka.consumer(noted('config', { groupId: group.id, partitionAssigners, ...QUICK, ...config }));
    context.onTestFinished(() => real.disconnect());
    const events = Object.fromEntries(Object.keys(real.events).map((name) => [name, []]));
    const consumer = watched('consumer', real);
    for (const name of Object.keys(events))
      consumer.on(consumer.events[name], ({ payload }) => used.add(`event.${name}`) && events[name].push(payload));
    const { eachBatch, eachMessage = record } = run;
    const handler = eachBatch
      ? { eachBatch: (payload) => eachBatch(watched('eachBatch', payload), real) }
      : { eachMessage: async (payload) => eachMessage(watched('eachMessage', payload), real) };
    const member = {
      consumer,
      events,
      run: () => consumer.run(noted('run', { ...run, ...handler })),
      held: () => events.GROUP_JOIN.at(-1)?.memberAssignment[topic] ?? [],
    };
    members.push(member);
    await consumer.connect();
    await consumer.subscribe(noted('subscribe', subscription));
    return member;
  }

  async function start(options) {
    const member = await create(options);
    await member.run();
    return member;
  }

  const ends = async () =>
    (await group.admin.fetchTopicOffsets(topic)).reduce((sum, { high }) => sum + Number(high), 0);
  const committed = async () =>
    (await group.admin.fetchOffsets({ groupId: group.id, topics: [topic] }))[0].partitions
      .toSorted((a, b) => a.partition - b.partition)
      .map(({ offset }) => Number(offset));
  const sharing = (...some) =>
    until(() => {
      const held = some.flatMap((member) => member.held());
      const size = group.sizes.values().next().value;
      return some.every((member) => member.held().length > 0) && held.length === size && new Set(held).size === size;
    }, 'the members to share the partitions');

  return {
    ...{ group, topic, kafka, used, handled, record, create, start, committed, sharing },
    offsets: () => handled.map((each) => Number(each.split(' ')[2])),
    handles: (count) => until(() => handled.length >= count, `${count} records`),
    commits: (...offsets) => until(async () => String(await committed()) === String(offsets), `commits of ${offsets}`),
    /** Fails if a record is lost, or if the consumers stall. */
    async drained() {
      await group.stopFlow();
      const total = await ends();
      await until(
        () => new Set(handled).size >= total,
        () => `${total - new Set(handled).size} more records`,
      );
    },
    harm: () => ({
      repeated: handled.length - new Set(handled).size,
      crashes: members.flatMap(({ events }) => events.CRASH).length,
    }),
  };
}
