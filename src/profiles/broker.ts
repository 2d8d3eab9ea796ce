import type { Assignor } from '../assignors/assignor.ts';
import { range } from '../assignors/strategies.ts';
import type { BrokerValues } from './keys.ts';
import { brokerUniform } from './leaders/broker-uniform.ts';
import { BROKER_LOGS } from './logs/broker.ts';
import type { SettingsOf } from './profile.ts';
import { MAX_INT32, whole } from './syntax.ts';

const ANY = whole(-MAX_INT32 - 1);
const POSITIVE = whole(1);

const DEFAULTS: BrokerValues = {
  'group.initial.rebalance.delay.ms': 3000,
  'group.min.session.timeout.ms': 6000,
  'group.max.session.timeout.ms': 1_800_000,
  'group.consumer.session.timeout.ms': 45_000,
  'group.consumer.min.session.timeout.ms': 45_000,
  'group.consumer.max.session.timeout.ms': 60_000,
  'group.consumer.heartbeat.interval.ms': 5000,
  'group.consumer.min.heartbeat.interval.ms': 5000,
  'group.consumer.max.heartbeat.interval.ms': 15_000,
};

/** The broker's assignors take no account of racks. */
const brokerRange: Assignor = { ...range, solve: (group, seed) => range.solve({ ...group, racks: undefined }, seed) };

/** Apache Kafka 4.4's group coordinator. */
export const BROKER = {
  settings: Object.fromEntries(
    Object.entries(DEFAULTS).map(([name, value]) => [
      name,
      { name, default: value, syntax: name.startsWith('group.consumer.') ? POSITIVE : ANY },
    ]),
  ) as SettingsOf<keyof BrokerValues>,
  /** A setting, and the two that it must lie between for the broker to start. */
  bounds: [
    [
      'group.consumer.session.timeout.ms',
      'group.consumer.min.session.timeout.ms',
      'group.consumer.max.session.timeout.ms',
    ],
    [
      'group.consumer.heartbeat.interval.ms',
      'group.consumer.min.heartbeat.interval.ms',
      'group.consumer.max.heartbeat.interval.ms',
    ],
  ] as const,
  /** For the new protocol. The first is the default. */
  assignors: [brokerUniform, brokerRange],
  logs: BROKER_LOGS,
};
