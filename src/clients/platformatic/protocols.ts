import type { Assignor } from '../../assignors/assignor.ts';
import { cooperativeSticky, usesTraffic } from '../../assignors/strategies.ts';
import { decodeSubscription, encodeSubscription, NEWEST_VERSION } from '../../protocol/messages.ts';
import type { LoadRole } from '../load-role.ts';
import { asBuffer } from '../topic-layout.ts';
import { type Consumer, interceptCall } from './consumer.ts';

const PROTOCOLS_FIELD = 6;
const PROTOCOL_NAME_FIELD = 5;

/** The client rebalances incrementally under that one name only. */
const nameForClient = ({ cooperative, name }: Assignor): string => (cooperative ? cooperativeSticky.name : name);

export interface Protocols {
  /** For the client's options. */
  offered: { name: string; version: number }[];
  /** What the group last chose. */
  chosen: Assignor;
  /** The topics of the last join that went out. */
  subscribed: readonly string[];
}

/** Tells the client the names that it knows, and the broker the true ones, each with its strategy's user data. */
export function translateProtocols(
  consumer: Consumer,
  assignors: Assignor[],
  load: LoadRole,
  remembered: () => Uint8Array | null,
): Protocols {
  const protocols: Protocols = {
    offered: assignors.map((each) => ({ name: nameForClient(each), version: NEWEST_VERSION })),
    chosen: assignors[0],
    subscribed: [],
  };
  const subscriptionFor = (assignor: Assignor, metadata: Uint8Array): Uint8Array => {
    const claims = assignor.usesClaims && !assignor.cooperative ? remembered() : null;
    const userData = usesTraffic(assignor) ? load.userData(claims) : claims;
    return userData ? encodeSubscription({ ...decodeSubscription(metadata), userData }) : metadata;
  };
  interceptCall<{ protocolName: string | null } | undefined>(consumer, 'JoinGroup', (fields) => {
    load.pause();
    const offers = fields[PROTOCOLS_FIELD] as { metadata: Buffer }[];
    protocols.subscribed = decodeSubscription(offers[0].metadata).topics;
    fields[PROTOCOLS_FIELD] = offers.map(({ metadata }, rank) => ({
      name: assignors[rank].name,
      metadata: asBuffer(subscriptionFor(assignors[rank], metadata)),
    }));
    return (error, reply) => {
      if (error || !reply) return;

      protocols.chosen = assignors.find(({ name }) => name === reply.protocolName) ?? protocols.chosen;
      reply.protocolName = nameForClient(protocols.chosen);
    };
  });
  interceptCall(consumer, 'SyncGroup', (fields) => {
    fields[PROTOCOL_NAME_FIELD] = protocols.chosen.name;
    return () => {};
  });
  return protocols;
}
