import { about, type Severity, type Subject } from '../../advice/finding.ts';
import type { Remedy } from '../../advice/remedy.ts';
import { groupBy } from '../../algorithms/group-by.ts';
import type { Profile } from '../../profiles/profile.ts';
import { formatDuration } from '../../text/duration.ts';
import { count, listSome, plural, shellWord } from '../../text/words.ts';
import { type Place, processOf } from '../members/departure.ts';
import { nameOfPartition } from '../timeline/events.ts';
import type { Observation, ObservedCode, Scope, Status } from './observation.ts';

/** What is known of the group that an observation is about. */
export interface Audience {
  group: string;
  profile?: Profile | undefined;
  /** What to do if its consumers have stopped, where a framework runs them. */
  restartAdvice?: string | undefined;
}

/** How one kind of observation is told. */
export interface Wording<Code extends ObservedCode> {
  /** That of a harm other than lateness. By default it is `info`, as for any cause by itself. */
  severity?(seen: Observation<Code>): Severity;
  /** The best status that a group can have with it. By default it is `ok`. */
  status?(seen: Observation<Code>): Status;
  /** By default the group. */
  subject?(seen: Observation<Code>): Subject;
  /** What the evidence shows. */
  summary(seen: Observation<Code>): string;
  /** What that means, with any other way to read it. */
  meaning?(seen: Observation<Code>, audience: Audience): string | false | undefined;
  remedies(seen: Observation<Code>, audience: Audience): (Remedy | false | undefined)[];
}

export type Wordings<Codes extends ObservedCode> = { [Code in Codes]: Wording<Code> };

export const howOften = (times: number): string => (times === 1 ? 'once' : `${count(times)} times`);

/** Items under their keys, the largest share first. */
export const largestFirst = <Item, Key>(items: Item[], keyOf: (item: Item) => Key): [Key, Item[]][] =>
  [...groupBy(items, keyOf)].sort((left, right) => right[1].length - left[1].length);

/** "a, b", or where they differ in how often, "a (5 times), b (once)". */
export function countedNames(names: string[]): string {
  const shares = largestFirst(names, String);
  const isCounted = shares.some(([, { length }]) => length < shares[0][1].length);
  return listSome(
    shares.map(([name, { length }]) => (isCounted ? `${name} (${howOften(length)})` : name)),
    3,
  );
}

/** Several names lead with their number, unless each has a count of its own. */
export function whoOf({ members }: Scope): string {
  const processes = members.map(processOf);
  const [{ size }, names] = [new Set(processes), countedNames(processes)];
  return size > 1 && !names.includes('(') ? `${plural(size, 'consumer')} (${names})` : names || 'The consumer';
}
/** The words that go with `whoOf`, for one name or for several. */
export const agreeing = ({ members }: Scope, one: string, several: string): string =>
  new Set(members.map(processOf)).size > 1 ? several : one;
export const partitionsOf = ({ partitions = [] }: Scope): string => listSome(partitions.map(nameOfPartition), 3);
export const lengthOf = ({ fromMs = 0, toMs = fromMs }: Scope): string => formatDuration(Math.round(toMs - fromMs));
/** " in 5m", unless the evidence has no times. */
export const within = (scope: Scope): string =>
  (scope.toMs ?? 0) - (scope.fromMs ?? 0) >= 1000 ? ` in ${lengthOf(scope)}` : '';
export const aboutTopic = ({ place }: Scope): Subject => about('topic', place?.topic);
export const whereOf = ({ place }: Scope): string => (place ? nameOfPartition(place) : 'a partition');
export const andOthers = ({ partitions = [] }: Scope): string =>
  partitions.length > 1 ? ` and ${plural(partitions.length - 1, 'other partition')}` : '';

/** Kafka's own command. It works only while the group has no members. */
export const resetCommand = (group: string, { topic, partition }: Place, target: string): string =>
  `kafka-consumer-groups.sh --bootstrap-server HOST:PORT --group ${shellWord(group)} --topic ${topic}:${partition} --reset-offsets ${target} --execute`;
