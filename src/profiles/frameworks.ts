// What frameworks do that shows in a live group. They are known by the names that they give to groups and topics.

/** Kafka Streams deletes what it has committed from its repartition topics and from those of foreign-key joins. */
export const isPurgedTopic = (topic: string, groupId: string): boolean =>
  topic.startsWith(`${groupId}-`) &&
  /-repartition$|-subscription-(registration|response)-topic$|-KTABLE-FK-JOIN-.+-topic$/.test(topic);

/** Spring pauses a retry topic's partition until its next record is due. */
export const isRetryTopic = (topic: string): boolean => /-retry(-\d+){0,2}$/.test(topic);

/** What to do if a group's consumers have stopped, where a framework runs them. */
export function restartAdviceFor(groupId: string, clientIds: readonly string[]): string | undefined {
  const isConnect = groupId.startsWith('connect-') && clientIds.every((id) => id.startsWith('connector-consumer-'));
  const path = `/connectors/${encodeURIComponent(groupId.slice('connect-'.length))}`;
  return isConnect
    ? `A Connect task that fails leaves the group, and is not restarted. GET ${path}/status shows its error. Once that is fixed, POST ${path}/restart?includeTasks=true&onlyFailed=true.`
    : undefined;
}
