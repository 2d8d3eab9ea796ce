import type { FindingCode } from '../../src/advice/codes.ts';
import type { Status } from '../../src/diagnose/catalogue/observation.ts';
import type { Client, Start } from '../member.ts';
import type { Stage } from './stage.ts';

/** doctor runs at this second. A loop at the default max.poll.interval.ms has then been round twice. */
export const VERDICT_SECOND = 760;

/** A group in a known state. No timeout of a consumer or of the group coordinator is changed. */
export interface State {
  id: string;
  /** The processes, by their client ids. */
  members: Record<string, Client>;
  /** Records a second, for each partition. */
  rates: number[];
  /** That of its ordinary records. */
  value?: string;
  topicSettings?: Record<string, number>;
  /** For every member. */
  start?: Partial<Start>;
  /** The members that `play` starts. The others start at once. */
  later?: string[];
  prepare?(stage: Stage): Promise<void>;
  play?(stage: Stage, start: (name: string, clientId?: string) => void): Promise<void>;

  statuses: Status[];
  /** The finding of an incident. For a healthy group, a remark that it must get. */
  code?: FindingCode;
  /** The second at which the incident begins. A healthy group has none. */
  onset?: number;
  /** Findings that are true of it too, or that tell it less exactly. */
  also?: FindingCode[];
}

export const NEW_PROTOCOL = { 'group.protocol': 'consumer' };
/** Without this, librdkafka commits a record before it is handled. */
export const AT_LEAST_ONCE = { 'enable.auto.offset.store': false };
/** The harness's KafkaJS members wait less for a fetch than KafkaJS does. */
export const KAFKAJS_DEFAULTS = { 'fetch.max.wait.ms': 5000 };
