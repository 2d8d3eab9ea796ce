const words = (text: string): string[] => text.trim().split(/\s+/);

/** Consumer keys that have no bearing on rebalancing. They tell a harmless key from a misspelt one. */
export const SHARED_KEYS = words(`
  bootstrap.servers group.id client.id client.rack client.dns.lookup allow.auto.create.topics check.crcs
  connections.max.idle.ms fetch.min.bytes fetch.max.bytes max.partition.fetch.bytes isolation.level
  reconnect.backoff.ms reconnect.backoff.max.ms retry.backoff.ms retry.backoff.max.ms request.timeout.ms
  sasl.mechanism key.serializer value.serializer security.protocol socket.connection.setup.timeout.ms enable.metrics.push metadata.recovery.strategy`);

export const JAVA_ONLY_KEYS = words(`
  key.deserializer value.deserializer interceptor.classes default.api.timeout.ms exclude.internal.topics
  receive.buffer.bytes send.buffer.bytes metric.reporters metrics.num.samples metrics.recording.level
  metrics.sample.window.ms socket.connection.setup.timeout.max.ms metadata.max.idle.ms sasl.jaas.config
  ssl.truststore.location ssl.truststore.type`);

export const LIBRDKAFKA_ONLY_KEYS = words(`
  metadata.broker.list enable.auto.offset.store enable.partition.eof queued.min.messages queued.max.messages.kbytes
  fetch.wait.max.ms fetch.message.max.bytes fetch.error.backoff.ms fetch.queue.backoff.ms auto.commit.enable
  topic.metadata.refresh.interval.ms topic.metadata.refresh.fast.interval.ms statistics.interval.ms socket.timeout.ms
  socket.keepalive.enable coordinator.query.interval.ms group.protocol.type api.version.request sasl.mechanisms
  sasl.username sasl.password ssl.ca.location ssl.certificate.location ssl.key.location`);

export const KAFKAJS_OPTIONS = words(`
  groupId sessionTimeout rebalanceTimeout heartbeatInterval metadataMaxAge partitionAssigners allowAutoTopicCreation
  maxBytesPerPartition minBytes maxBytes maxWaitTimeInMs readUncommitted maxInFlightRequests rackId autoCommit
  autoCommitInterval autoCommitThreshold partitionsConsumedConcurrently fromBeginning`);

export const OTHER_KEYS = [...SHARED_KEYS, ...JAVA_ONLY_KEYS, ...LIBRDKAFKA_ONLY_KEYS];
