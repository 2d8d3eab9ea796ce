import type { Evidence, Problem } from '../../advice/finding.ts';
import type { Key } from '../../profiles/keys.ts';
import type { Settings } from '../../profiles/settings.ts';

/** What the code shows of a consumer's handler. */
export interface Handler {
  takesBatches: boolean;
  /** It calls `heartbeat()`. Undefined where its code was not seen. */
  heartbeats?: boolean | undefined;
  /** The call by which it stores an offset for the next commit. */
  storesBy?: string | undefined;
}

export type OptionName =
  'ack.mode' | 'acknowledgment' | 'max.age' | 'commit.strategy' | 'override' | 'override.policy' | 'start';

/** A setting that has no key in Kafka. */
export interface FrameworkOption {
  written: string;
  /** Undefined where it comes from outside the file. */
  value: string | undefined;
  isDefault: boolean;
  at: Evidence;
}

/** Where a value comes from that is not written beside its key. */
export interface Origin {
  /** Finishes "comes from". */
  text: string;
  /** Another value can be given at run time. */
  isDefault: boolean;
  /** It is a parameter's default, which a caller in any file can replace. */
  isParameter?: boolean;
  at?: Evidence | undefined;
}

/** One consumer, as a file describes it. */
export interface ConsumerConfig {
  name: string;
  /** Undefined where the file does not say. */
  groupId?: string | undefined;
  /** The client itself logged these settings. */
  isDump?: boolean;
  /** The Spring or Quarkus profile under which it has these settings. */
  profile?: string | undefined;
  at: Evidence;
  framework?: string | undefined;
  /** Only its keys tell its client. */
  guessed?: boolean;
  /** What was assumed, or left unjudged. */
  caveat?: string | undefined;
  /** It is there, but none of its settings could be read. */
  unread?: boolean;
  /** Its service's folder, if it was found and not named. */
  service?: string;
  /** Only a group or a Connect worker shows it. Schema registries and workers have groups of their own. */
  isBare?: boolean;
  /** It joins no group, and so commits nothing. */
  isGroupless?: boolean;
  /** Its file constructs a consumer. Undefined where that is not known. */
  isMadeHere?: boolean | undefined;
  handler?: Handler;
  options?: ReadonlyMap<OptionName, FrameworkOption>;
  settings: Settings;
  /** Where each key is set. */
  places: ReadonlyMap<Key, Evidence>;
  origins?: ReadonlyMap<Key, Origin>;
  /** Keys whose default may not hold, each with a sentence that says why. A verdict that rests on one is no error. */
  doubts?: ReadonlyMap<Key, string>;
  /** What reading it found. */
  problems: Problem[];
}

export interface ReadSettings {
  consumers: ConsumerConfig[];
  /** What could not be read or placed. With any of these there is no all-clear. */
  doubts: Problem[];
}

/** It has only Kafka's own keys, which any client or application may take. */
export const fitsAnyClient = ({ guessed, settings }: ConsumerConfig): boolean =>
  Boolean(guessed) && [...settings.given.values()].every((name) => /[._]/.test(name));

/** Spring code, whose listeners and container factories override the application's files. */
export const overridesFiles = ({ settings }: ConsumerConfig): boolean => settings.threadsLine !== undefined;

/** With what the one such class among `all` sets. */
export function underCode(consumer: ConsumerConfig, all: ConsumerConfig[]): ConsumerConfig {
  const [code, ...others] = all.filter(overridesFiles);
  if (!code || others.length > 0 || overridesFiles(consumer) || code.framework !== consumer.framework) return consumer;
  const { given, values, unknown, threadsLine } = code.settings;
  const keys = [...given.keys()];
  const settings: Settings = {
    ...consumer.settings,
    values: { ...consumer.settings.values, ...Object.fromEntries(keys.map((key) => [key, values[key]])) },
    given: new Map([...consumer.settings.given, ...given]),
    unknown: new Set([
      ...[...consumer.settings.unknown].filter((key) => !given.has(key)),
      ...keys.filter((key) => unknown.has(key)),
    ]),
    ...(given.has('num.stream.threads') && { threadsLine }),
  };
  return { ...consumer, settings, places: new Map([...consumer.places, ...code.places]) };
}
