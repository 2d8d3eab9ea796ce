import { promisify } from 'node:util';
import * as client from 'platformatic-kafka-1';
import { invalid } from '../../group/error.ts';
import type { Security } from './command-config.ts';

export interface Address {
  host: string;
  port: number;
}

/** Every request that this program can send. All of them only read. */
interface Calls {
  Metadata: typeof client.metadataV12.api;
  FindCoordinator: typeof client.findCoordinatorV6.api;
  ListGroups: typeof client.listGroupsV5.api;
  DescribeGroups: typeof client.describeGroupsV5.api;
  ConsumerGroupDescribe: typeof client.consumerGroupDescribeV0.api;
  OffsetFetch: typeof client.offsetFetchV9.api;
  ListOffsets: typeof client.listOffsetsV9.api;
}
type Arguments<Name extends keyof Calls> = Calls[Name] extends client.API<infer List, unknown> ? List : never;
export type Answer<Name extends keyof Calls> = Awaited<ReturnType<Calls[Name]['async']>>;

export function parseServers(servers: string): Address[] {
  return servers.split(',').map((server) => {
    const [, bracketed, plain, port = '9092'] =
      server.trim().match(/^(?:\w+:\/\/)?(?:\[([\da-f:]+)\]|([\w.-]+))(?::(\d{1,5}))?$/i) ?? [];
    if (!(bracketed ?? plain) || Number(port) > 65_535) {
      throw invalid('--bootstrap-server must be HOST:PORT, or several with commas. A login goes in --command-config.');
    }
    return { host: bracketed ?? plain, port: Number(port) };
  });
}

/** The client's connections and raw calls. Its own admin methods fail whole on one missing topic, and skip new groups. */
export class Cluster {
  readonly #admin: client.Admin;

  constructor(servers: Address[], security: Security, timeoutMs: number) {
    this.#admin = new client.Admin({
      clientId: 'kafka-rebalance',
      bootstrapBrokers: servers,
      retries: 0,
      autocreateTopics: false,
      connectTimeout: Math.ceil(timeoutMs / 2),
      requestTimeout: Math.ceil(timeoutMs / 2),
      tlsServerName: Boolean(security.tls) && servers.every(({ host }) => /[a-z]/i.test(host) && !host.includes(':')),
      ...security,
    });
  }

  /** Asks `broker`, or any. An answer with error codes in it is returned, for the caller to read. */
  async ask<Name extends keyof Calls>(
    name: Name,
    broker: Address | undefined,
    ...args: Arguments<Name>
  ): Promise<Answer<Name>> {
    const admin = this.#admin;
    const connection = await (broker
      ? promisify(admin[client.kGetConnection]).call(admin, { host: broker.host, port: broker.port })
      : promisify(admin[client.kGetBootstrapConnection]).call(admin));
    const offered = await promisify(admin[client.kGetApi]).call(admin, name);
    const api = name === 'ConsumerGroupDescribe' ? consumerGroupDescribe : offered;
    try {
      return await (api as client.API<unknown[], Answer<Name>>).async(connection as client.Connection, ...args);
    } catch (error) {
      if (error instanceof client.ResponseError) return error.response;
      throw error;
    }
  }

  async close(): Promise<void> {
    await this.#admin.close().catch(() => {});
  }
}

export const isUnsupported = (error: unknown): boolean => error instanceof client.UnsupportedApiError;

export function errorName(code: number): string {
  return client.protocolErrorsCodesById[code] ?? `error ${code}`;
}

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
