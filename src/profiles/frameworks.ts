// What frameworks do that shows in a live group. They are known by the names that they give to groups and topics.

/** Kafka Streams deletes what it has committed from its repartition topics and from those of foreign-key joins. */
export const isPurgedTopic = (topic: string): boolean =>
  /-repartition$|-subscription-(registration|response)-topic$|-KTABLE-FK-JOIN-.+-topic$/.test(topic);

/** Spring pauses a retry topic's partition until its next record is due. */
export const isRetryTopic = (topic: string): boolean => /-retry(-\d+)?$/.test(topic);

/** What to do if a group's consumers have stopped, where a framework runs them. */
export function restartAdviceFor(groupId: string, clientIds: readonly string[]): string | undefined {
  const isConnect = groupId.startsWith('connect-') && clientIds.every((id) => id.startsWith('connector-consumer-'));
  return isConnect
    ? 'A Connect task that fails leaves the group, and is not restarted. GET /connectors/NAME/status shows its error. Once that is fixed, POST /connectors/NAME/restart?includeTasks=true&onlyFailed=true.'
    : undefined;
}
