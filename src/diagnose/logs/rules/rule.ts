import type { Problem } from '../../../advice/finding.ts';
import type { LogEventKind } from '../../../profiles/logs/pattern.ts';
import { countedNames, howOften, largestFirst } from '../../catalogue/wording.ts';
import type { ClientVersion } from '../../settings/known-bugs.ts';
import { authorOf, type LogEvent, since, stableName, type Timed } from '../log-event.ts';
import type { LoggedDeparture, LoggedRebalance } from '../logged-rebalance.ts';

/** What the logs show of one group. */
export interface RuleInput {
  group: string | undefined;
  /** "In group x", for the start of a message. */
  where: string;
  events: LogEvent[];
  rebalances: LoggedRebalance[];
  departures: LoggedDeparture[];
  /** Departures that an earlier rule has accounted for. */
  explained: Set<LoggedDeparture>;
  /** Lines that an earlier rule has accounted for. */
  accounted: Set<LogEvent>;
  /** Its files have warnings or errors from a Kafka client that no pattern knows. */
  hasUnknownLines: boolean;
  versions: ClientVersion[];
  /** The time of each file's last line. */
  ends: ReadonlyMap<string, number | undefined>;
}

/** A group's log before any rule has read it. */
export type GroupLog = Omit<RuleInput, 'explained' | 'accounted'>;

export interface RuleResult extends Omit<Problem, 'evidence' | 'subject'> {
  shownBy: LogEvent[];
  explains?: LoggedDeparture[];
  accountsFor?: LogEvent[];
}

export type LogRule = (log: RuleInput) => RuleResult | false | undefined;

export const eventsOf = ({ events, accounted }: RuleInput, ...kinds: LogEventKind[]): LogEvent[] =>
  events.filter((event) => kinds.includes(event.kind) && !accounted.has(event));

export const toldByBrokerAlone = ({ events }: LoggedDeparture): boolean => events.every(({ client }) => !client);

export const nameOf = ({ member }: { member: string | undefined }): string =>
  member ? stableName(member) : 'a member';

export const worstFirst = <Item extends { member: string | undefined }>(items: Item[]): Item[] =>
  largestFirst(items, nameOf).flatMap(([, share]) => share);

export const namesIn = (items: { member: string | undefined }[]): string => countedNames(items.map(nameOf));

/** The words that go with `namesIn`, for one name or for several. */
export const agreeing = (items: { member: string | undefined }[], one: string, several: string): string =>
  new Set(items.map(nameOf)).size > 1 ? several : one;

export const times = ({ length }: readonly unknown[]): string => howOften(length);

export const spanOf = (items: Timed[]): number => since(items[0], items[items.length - 1]);

/** Tells whether a member logged a join after one of its lines. A line that names no member stands for its file. */
export function comebacks(log: RuleInput): (event: LogEvent) => boolean {
  const lastLine = new Map<string, number>();
  for (const event of log.events) {
    if (event.kind === 'joined' || event.kind === 'joining' || (event.client && event.cause === 'member-joined'))
      for (const key of [event.file, authorOf(event)]) lastLine.set(key, event.line);
  }
  return (event) => {
    const keys = event.member ? [authorOf(event), `${event.file} `] : [event.file];
    return keys.some((key) => (lastLine.get(key) ?? 0) > event.line);
  };
}
