import type { Assignor } from '../assignors/assignor.ts';
import type { ConsumerValues, Values } from './keys.ts';
import type { LogPattern } from './logs/pattern.ts';
import type { Syntax } from './syntax.ts';

export type Client =
  | 'java'
  | 'librdkafka'
  | 'kafkajs'
  | 'platformatic'
  | 'confluent-js'
  | 'kafka-python'
  | 'aiokafka'
  | 'sarama'
  | 'franz-go'
  | 'kafka-go'
  | 'spring'
  | 'spring-cloud-stream'
  | 'kafka-streams';

/** Those besides JavaScript in which code is read. */
export type Language = 'java' | 'kotlin' | 'scala' | 'python' | 'go' | 'csharp';

export interface Spelling<Value> {
  name: string;
  syntax: Syntax<Value>;
}

export interface SettingSpec<Value> extends Spelling<Value> {
  default: Value;
  /** Other names that the client takes for the same. */
  aliases?: Spelling<Value>[];
}

export type SettingsOf<Keys extends keyof Values> = { [Key in Keys]: SettingSpec<Values[Key]> };

export interface ClientStrategy {
  /** What a leader of this client does under it. Its name is the protocol's. */
  assignor: Assignor;
  spelling: string;
  /** The entry point of this package that brings it. */
  from?: string;
  /** The release that brought it, where older ones are still in wide use. */
  since?: string;
}

/** What a broker or a log shows of a member. A member id starts with its client id. */
export interface Clues {
  id: string;
  strategy?: string | undefined;
  subscription?: { version: number; userData: Uint8Array | null } | undefined;
}

/** All that is known of one client. Other code asks a profile, and never which client it is. */
export interface Profile {
  name: Client;
  title: string;
  /** For a framework, the client that it runs. */
  library?: Client;
  /** What looks like this client can be a framework around it. */
  mayBeFramework?: boolean;

  settings: Partial<SettingsOf<keyof ConsumerValues>>;
  /** How it behaves where it has no setting. */
  fixed: Partial<ConsumerValues>;
  /** Its keys that have no bearing on rebalancing. They tell a harmless key from a misspelt one. */
  otherKeys: readonly string[];
  /** Keys that it accepts, but that do not do what they do in Java. */
  falseFriends: Readonly<Record<string, string>>;
  /** `options` are properties of an object in code, which an application may fill from Kafka's keys. */
  keyStyle: 'properties' | 'options';
  /** Strategies as the value of the option with this name, where its language has no `[a,b]`. */
  writeStrategies?(spellings: readonly string[], name: string): string;
  /** An older name of the strategies' option, which takes only one and overrides the list. */
  oneStrategyOption?: string;
  /** For a client whose options go to several calls, the one that takes this option. */
  callOf?(option: string): string;
  /** The npm packages by which code uses it. */
  packages: readonly string[];
  /** What shows that code in another language uses it. */
  inSource?: Partial<Record<Language, RegExp>>;
  /** Its defaults where code lacks this block of options. */
  withoutBlock?: { name: string; defaults: Partial<ConsumerValues> };
  /** The option that says where it starts, unless that is its commits by default. */
  startOption?: string;
  /** The module of a plug-in that wraps its consumer, and makes that start at its commits by default. */
  wrappedBy?: string;
  /** What it will not start with. */
  refuses: {
    unknownKeys?: boolean;
    pollIntervalBelowSession?: boolean;
    /** A cooperative strategy listed beside an eager one. */
    mixedStrategies?: boolean;
    /** Those of the classic protocol under the new one. */
    classicKeys?: boolean;
    /** A remote assignor under the classic protocol. */
    remoteAssignor?: boolean;
    /** An option that is given to another call than its own. */
    misplacedOptions?: boolean;
  };

  strategies: readonly ClientStrategy[];
  /** Whether a name can be a strategy of the application's own. */
  mayBeCustom(name: string): boolean;
  /** Under a cooperative strategy it reads on through a rebalance. */
  incremental: boolean;
  /** A running group cannot safely go back from a cooperative strategy to an eager one. */
  staysCooperative?: boolean;

  /** The setting that a slow handler outruns, and the factor by which the client stretches it. */
  workLimit:
    | {
        key: 'max.poll.interval.ms' | 'session.timeout.ms';
        factor: number;
        coversSession?: boolean;
        /** A member that has outrun it once allows itself longer, so the same work is not repeated for ever. */
        adapts?: boolean;
        /** The client keeps to it by itself, and joins with another rebalance timeout. */
        isNotSent?: boolean;
      }
    | undefined;
  /** The option for its rebalance timeout, where that is the session timeout by default. */
  rebalanceTimeoutOption?: string;
  /** It polls again when half the interval has passed, however many records are left. */
  pollsWithinBatch?: boolean;
  /** It has no poll interval, but rejoins only once the handler has returned. */
  rejoinsAfterHandler?: boolean;
  /** `in-handler`: only between messages, after a fetch, or when the handler asks. */
  heartbeats: 'background' | 'in-handler';
  /** Its heartbeats come from the event loop on which the handler runs, so one that blocks can lose the session. */
  sharesThreadWithHandler?: boolean;
  /** Its automatic commit runs only within a poll, and repeats an offset that has not moved. */
  repeatsCommitsInPoll?: boolean;
  /** A handler can send a heartbeat by calling `heartbeat()`. */
  hasHeartbeatCall?: boolean;
  /** What the client becomes with one of this package's strategies in its list. */
  withPlugin?: Profile;
  /** What the client becomes in code that makes this call. It is matched up to its first argument, without spaces. */
  withCall?: { call: RegExp; profile: Profile };
  /** The call that commits a record as it returns it, and what to do instead. */
  commitsOnRead?: { call: string; instead: string };
  /** The methods that store an offset. They fail while the client does that by itself. */
  storeCalls?: readonly string[];
  /** The line of code that gives it this package's `processing` option, and the function and the module that this comes from. */
  takesProcessing?: { name: string; from: string; line(option: string, strategies: readonly string[]): string };
  /** What it offers for a backlog, besides its settings. */
  recipes?: Recipes;
  /** When an automatic commit may pass a record. */
  marksOffsets: 'after-handling' | 'on-delivery' | 'on-fetch';
  /** How the simulator plays it. Undefined where no model of it is held to the real one. */
  play: Play | undefined;

  /** Whether a member is surely of this client: by its default client id, or by what only it sends. */
  shows(clues: Clues): boolean;
  logs: readonly LogPattern[];
}

export interface Recipe {
  text: string;
  /** To paste. */
  lines?: string[];
}

export interface Recipes {
  /** What to know before a process runs more members. */
  threads?: string;
  /** What a member is, where it is no process. */
  members?: string;
  /** What it has for share groups. */
  shareConsumer?: string;
  /** How one partition's records are handled side by side. */
  byKey?(handlers: number, batch: { name: string; records: number }): Recipe;
  deadLetters?(deadLetterTopic: string, file: UsersFile): Recipe;
}

interface UsersFile {
  /** The name that one of the consumer's settings has there. Undefined without a file. */
  spell: ((name: string) => string) | undefined;
  /** A line of it. */
  setting(name: string, value: string): string;
}

export interface Play {
  loop: 'batches' | 'records' | 'fetches';
  /** Its heartbeats rest from a JoinGroup until the next poll, which alone sees the answer. */
  joinsInPoll: boolean;
  /** Its automatic commit also runs when it gives partitions up cooperatively. */
  commitsOnRevoke: boolean;
  /** As the leader it fetches metadata first, rather than use what it has. */
  refreshesToLead: boolean;
  /**
   * Its handlers share a cache of `msEach` of work for each, in steps of `recordsEach`. That is filled in the order of the fetch,
   * so in a backlog it holds one partition, and one handler works.
   */
  cache?: { msEach: number; recordsEach: number };
  /** What the run cannot show, for a framework that is played as the client inside it. */
  caveat?: string;
  /** What stands in for an assignor of its own. */
  strategy?: string;
  /** This package's membership runs in its stead. */
  hasOwnMembership?: boolean;
}
