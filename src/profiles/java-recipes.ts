// What Java and its frameworks offer for a hot partition and for a failing record.

import type { Recipes } from './profile.ts';

const SHARE_GROUPS =
  'Where order does not matter, a share group (Kafka 4.2) spreads a partition over many consumers, with KafkaShareConsumer.';

export const JAVA_RECIPES: Recipes = {
  shareConsumer: 'Java has KafkaShareConsumer.',
  byKey: () => ({ text: `The Parallel Consumer library does that with its KEY order. ${SHARE_GROUPS}` }),
};

const ERROR_HANDLING = 'org.springframework.kafka.support.serializer.ErrorHandlingDeserializer';

/** Where the user's file is code, or none was given, the setting goes into Spring Boot's properties. */
const inBoot = (key: string, spell: (name: string) => string = String): string =>
  spell(key) === key ? `spring.kafka.consumer.properties.${key}` : spell(key);

export const SPRING_RECIPES: Recipes = {
  threads:
    "The concurrency of a @KafkaListener overrides Spring Boot's property, and a container factory of your own ignores it.",
  byKey: (handlers, batch) => ({
    text: [
      'Copy examples/spring/KeyOrderedBatch.java from this package. After a failure, it handles the later records of that batch again.',
      ...(batch.records < 2 * handlers
        ? [`Raise ${batch.name} to ${2 * handlers}, so that each thread has work.`]
        : []),
      'With manual acknowledgements, call acknowledge() after it.',
      'Add batch = "true" to your @KafkaListener, keep its other attributes, and have it call your handler like this:',
    ].join(' '),
    lines: [
      `void listen(List<ConsumerRecord<String, String>> records) { KeyOrderedBatch.run(records, ${handlers}, this::handle); }`,
    ],
  }),
  deadLetters: (topic, { setting, spell }) => ({
    text: "Add the bean. Unless you have ErrorHandlingDeserializer already, add the settings too, with your present value deserializer for YOUR_DESERIALIZER. If a key cannot be read, do the same for key. Your producer's serializers must be able to write the listener's keys and values.",
    lines: [
      setting(inBoot('value.deserializer', spell), ERROR_HANDLING),
      setting(inBoot('spring.deserializer.value.delegate.class', spell), 'YOUR_DESERIALIZER'),
      '@Bean DefaultErrorHandler deadLetters(KafkaTemplate<?, ?> t) {',
      '  var raw = new KafkaTemplate<>(t.getProducerFactory(), Map.of("value.serializer", ByteArraySerializer.class));',
      '  return new DefaultErrorHandler(new DeadLetterPublishingRecoverer(r -> r.value() instanceof byte[] ? raw : t,',
      `    (r, e) -> new org.apache.kafka.common.TopicPartition("${topic}", -1)));`,
      '}',
    ],
  }),
};

export const BINDER_DEFAULTS = 'spring.cloud.stream.kafka.default.consumer.';

export const CLOUD_STREAM_RECIPES: Recipes = {
  byKey: () => ({
    text: "Set the binding's consumer.batch-mode to true, and run the keys of each batch side by side in your function, which must wait for all of them.",
  }),
  deadLetters: (topic, { setting, spell = String }) => ({
    text: 'The binding needs a group for that. Unless that topic has as many partitions as yours, also set its dlq-partitions to 1.',
    lines: [
      setting(spell(`${BINDER_DEFAULTS}enable-dlq`), 'true'),
      setting(spell(`${BINDER_DEFAULTS}dlq-name`), topic),
    ],
  }),
};

const STREAMS_ERRORS = 'org.apache.kafka.streams.errors';

export const STREAMS_RECIPES: Recipes = {
  threads: 'Threads beyond the number of tasks stay idle, and topics that are joined or merged share their tasks.',
  byKey: () => ({
    text: 'In Kafka Streams, call repartition() with more partitions before the slow step, and run a thread for each.',
  }),
  deadLetters: (topic, { setting, spell = String }) => ({
    text: 'Use these only with Kafka Streams 4.2 or newer, since an older one would drop the record.',
    lines: [
      setting(spell('errors.dead.letter.queue.topic.name'), topic),
      setting(spell('deserialization.exception.handler'), `${STREAMS_ERRORS}.LogAndContinueExceptionHandler`),
      setting(spell('processing.exception.handler'), `${STREAMS_ERRORS}.LogAndContinueProcessingExceptionHandler`),
    ],
  }),
};

export const CONNECT_RECIPES: Recipes = {
  members: "In Kafka Connect, that is the connector's tasks.max.",
  byKey: () => ({
    text: 'Kafka Connect gives a partition to one task, so look for such a setting in the connector itself.',
  }),
  deadLetters: (topic, { setting }) => ({
    text: "These settings of the connector cover its converters and transforms. They cover the sink's own errors only if it reports them.",
    lines: [setting('errors.tolerance', 'all'), setting('errors.deadletterqueue.topic.name', topic)],
  }),
};

export const QUARKUS_RECIPES: Recipes = {
  byKey: () => ({
    text: "In Quarkus that takes @Blocking(ordered = false), and the channel's ordered=key, which is experimental in SmallRye 4.34. Without that key, no order is kept.",
  }),
  deadLetters: (topic, { setting, spell = (name) => `mp.messaging.incoming.CHANNEL.${name}` }) => ({
    text: 'The last of these needs SmallRye 4.10 or newer, since an older one gives your handler a null instead.',
    lines: [
      setting(spell('failure-strategy'), 'dead-letter-queue'),
      setting(spell('dead-letter-queue.topic'), topic),
      setting(spell('fail-on-deserialization-failure'), 'false'),
    ],
  }),
};
