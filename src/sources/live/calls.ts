import * as client from 'platformatic-kafka-1';

/** The client's own parser reads the list of subscribed topics as one string, and loses its place from there. */
const consumerGroupDescribe = client.createAPI(
  69,
  0,
  client.consumerGroupDescribeV0.createRequest,
  (_id, _key, _version, reader) => {
    const assignment = (): unknown => {
      const topicPartitions = reader.readArray(() => ({
        topicId: reader.readUUID(),
        topicName: reader.readString(),
        partitions: reader.readArray(() => reader.readInt32(), true, false),
      }));
      reader.readTaggedFields();
      return { topicPartitions };
    };
    const member = (): unknown => ({
      memberId: reader.readString(),
      instanceId: reader.readNullableString(),
      rackId: reader.readNullableString(),
      memberEpoch: reader.readInt32(),
      clientId: reader.readString(),
      clientHost: reader.readString(),
      subscribedTopicNames: reader.readArray(() => reader.readString(), true, false),
      subscribedTopicRegex: reader.readNullableString(),
      assignment: assignment(),
      targetAssignment: assignment(),
    });
    const group = (): unknown => ({
      errorCode: reader.readInt16(),
      errorMessage: reader.readNullableString(),
      groupId: reader.readString(),
      groupState: reader.readString(),
      groupEpoch: reader.readInt32(),
      assignmentEpoch: reader.readInt32(),
      assignorName: reader.readString(),
      members: reader.readArray(member),
      authorizedOperations: reader.readInt32(),
    });
    return { throttleTimeMs: reader.readInt32(), groups: reader.readArray(group) };
  },
);

/** Every request that this program can send, each from its newest version down. All of them only read. */
export const CALLS = {
  Metadata: [client.metadataV12.api, client.metadataV11.api, client.metadataV10.api, client.metadataV9.api],
  FindCoordinator: [client.findCoordinatorV6.api, client.findCoordinatorV5.api, client.findCoordinatorV4.api],
  ListGroups: [client.listGroupsV5.api, client.listGroupsV4.api],
  DescribeGroups: [client.describeGroupsV5.api],
  ConsumerGroupDescribe: [consumerGroupDescribe as typeof client.consumerGroupDescribeV0.api],
  OffsetFetch: [client.offsetFetchV9.api, client.offsetFetchV8.api],
  ListOffsets: [client.listOffsetsV9.api, client.listOffsetsV8.api, client.listOffsetsV7.api, client.listOffsetsV6.api],
} as const;

export type Call = keyof typeof CALLS;
type Newest<Name extends Call> = (typeof CALLS)[Name][0];
export type Arguments<Name extends Call> = Newest<Name> extends client.API<infer List, unknown> ? List : never;
export type Answer<Name extends Call> = Awaited<ReturnType<Newest<Name>['async']>>;

export function errorName(code: number): string {
  return client.protocolErrorsCodesById[code] ?? `error ${code}`;
}
