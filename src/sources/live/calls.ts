import * as client from '@platformatic/kafka';
import { describeShareGroupOffsets, fetchRaw, shareGroupDescribe, streamsGroupDescribe } from './codecs.ts';

/** Every request that this program can send, each from its newest version down. All of them only read. */
export const CALLS = {
  // Before version 4, asking for a topic can create it.
  Metadata: [
    client.metadataV12.api,
    client.metadataV11.api,
    client.metadataV10.api,
    client.metadataV9.api,
    client.metadataV8.api,
    client.metadataV7.api,
    client.metadataV6.api,
    client.metadataV5.api,
    client.metadataV4.api,
  ],
  FindCoordinator: [
    client.findCoordinatorV6.api,
    client.findCoordinatorV5.api,
    client.findCoordinatorV4.api,
    client.findCoordinatorV3.api,
    client.findCoordinatorV2.api,
    client.findCoordinatorV1.api,
    client.findCoordinatorV0.api,
  ],
  ListGroups: [
    client.listGroupsV5.api,
    client.listGroupsV4.api,
    client.listGroupsV3.api,
    client.listGroupsV2.api,
    client.listGroupsV1.api,
    client.listGroupsV0.api,
  ],
  DescribeGroups: [
    client.describeGroupsV5.api,
    client.describeGroupsV4.api,
    client.describeGroupsV3.api,
    client.describeGroupsV2.api,
    client.describeGroupsV1.api,
    client.describeGroupsV0.api,
  ],
  ConsumerGroupDescribe: [client.consumerGroupDescribeV0.api],
  StreamsGroupDescribe: [streamsGroupDescribe],
  ShareGroupDescribe: [shareGroupDescribe],
  DescribeShareGroupOffsets: [describeShareGroupOffsets],
  // Before version 2, it cannot ask for all of a group's topics.
  OffsetFetch: [
    client.offsetFetchV9.api,
    client.offsetFetchV8.api,
    client.offsetFetchV7.api,
    client.offsetFetchV6.api,
    client.offsetFetchV5.api,
    client.offsetFetchV4.api,
    client.offsetFetchV3.api,
    client.offsetFetchV2.api,
  ],
  // Version 0 finds offsets by segment, and not by timestamp.
  ListOffsets: [
    client.listOffsetsV9.api,
    client.listOffsetsV8.api,
    client.listOffsetsV7.api,
    client.listOffsetsV6.api,
    client.listOffsetsV5.api,
    client.listOffsetsV4.api,
    client.listOffsetsV3.api,
    client.listOffsetsV2.api,
    client.listOffsetsV1.api,
  ],
  Fetch: [fetchRaw(11), fetchRaw(4)],
  DescribeConfigs: [client.describeConfigsV2.api, client.describeConfigsV1.api, client.describeConfigsV0.api],
  DescribeProducers: [client.describeProducersV0.api],
  ListTransactions: [client.listTransactionsV0.api],
  DescribeTransactions: [client.describeTransactionsV0.api],
} as const;

export type Call = keyof typeof CALLS;
type Newest<Name extends Call> = (typeof CALLS)[Name][0];
export type Arguments<Name extends Call> = Newest<Name> extends client.API<infer List, unknown> ? List : never;
export type Answer<Name extends Call> = Awaited<ReturnType<Newest<Name>['async']>>;

export function errorName(code: number): string {
  return client.protocolErrorsCodesById[code] ?? `error ${code}`;
}
