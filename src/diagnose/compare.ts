import type { Assignor, Note } from '../assignors/assignor.ts';
import { type AlignedTopics, alignedTopics } from '../assignors/range.ts';
import { BUILT_IN, cooperativeSticky, range, sticky } from '../assignors/strategies.ts';
import { type Figures, measure } from '../group/figures.ts';
import { type IndexedGroup, NOBODY, type Owners } from '../group/indexed-group.ts';
import { count, listSome, plural } from '../group/words.ts';

export interface Outcome extends Figures {
  strategy: string;
  owners: Owners;
}

export interface Comparison {
  group: IndexedGroup;
  outcomes: Outcome[];
  recommended: string;
  reason: string;
  caveats: string[];
}

export function compareStrategies(group: IndexedGroup, seed: number, extra: readonly Assignor[] = []): Comparison {
  const notes = new Set<string>();
  const outcomes = [...new Set([...BUILT_IN, ...extra])].map((assignor): Outcome => {
    const owners = settle(assignor, group, seed, (text) => notes.add(text));
    return { strategy: assignor.name, owners, ...measure(group, owners) };
  });
  const [ranged, best] = [range, sticky].map((assignor) => outcomes[BUILT_IN.indexOf(assignor)]);
  const caveats = [
    ...notes,
    ...alignmentCaveat(group, outcomes),
    "The sticky figures are this package's. With mixed subscriptions, a Java or librdkafka leader can do worse.",
  ];
  return { group, outcomes, ...recommend(group, ranged, best), caveats };
}

/** The assignment once the group is stable: for a cooperative strategy, after its follow-up round. */
function settle(assignor: Assignor, group: IndexedGroup, seed: number, note: Note): Owners {
  const owners = assignor.solve(group, seed, note);
  if (!assignor.cooperative || !owners.includes(NOBODY)) return owners;
  return assignor.solve({ ...group, claims: { ...group.claims, owners, dropped: [] } }, seed);
}

export function loadRange({ min, max }: Pick<Figures, 'min' | 'max'>): string {
  return min === max ? count(min) : `${count(min)} to ${count(max)}`;
}

export function localShare({ local, assigned }: Pick<Figures, 'local' | 'assigned'>): string {
  return `${Math.floor((100 * (local ?? 0)) / Math.max(1, assigned))}%`;
}

function recommend(group: IndexedGroup, ranged: Outcome, best: Outcome): { recommended: string; reason: string } {
  if (group.members.length === 0) {
    return { recommended: range.name, reason: 'The group has no members, so there is nothing to compare. Add some.' };
  }
  const gains: string[] = [];
  if (best.squares < ranged.squares) {
    const sameEnds = best.min === ranged.min && best.max === ranged.max;
    const against = sameEnds ? 'more evenly than range' : `where range gives ${loadRange(ranged)}`;
    gains.push(`gives each member ${loadRange(best)} partitions, ${against}`);
  }
  if (best.idle < ranged.idle) gains.push(`puts ${plural(ranged.idle - best.idle, 'idle member')} to work`);
  if ((best.local ?? 0) > (ranged.local ?? 0)) {
    gains.push(`reads ${localShare(best)} of partitions in their own rack, where range reads ${localShare(ranged)}`);
  }
  if (best.moved < ranged.moved) {
    gains.push(`moves ${plural(best.moved, 'partition')}, where range moves ${count(ranged.moved)}`);
  }
  if (gains.length === 0) {
    const reason = 'The default is enough: range balances this group as well as sticky does, and moves no more.';
    return { recommended: range.name, reason };
  }
  const price = best.moved > ranged.moved ? ` Getting there moves ${plural(best.moved, 'partition')} once.` : '';
  const reason = `It ${gains.join('. It ')}.${price} Unlike plain sticky, it lets members keep reading what does not move.`;
  return { recommended: cooperativeSticky.name, reason };
}

function isAligned(group: IndexedGroup, owners: Owners, { topics, size }: AlignedTopics): boolean {
  const [first, ...others] = topics.map((topic) =>
    owners.subarray(group.topicStart[topic], group.topicStart[topic] + size),
  );
  return others.every((other) => other.every((owner, partition) => owner === first[partition]));
}

function alignmentCaveat(group: IndexedGroup, outcomes: Outcome[]): string[] {
  const sets = alignedTopics(group).filter(({ topics, subscribers }) => topics.length > 1 && subscribers.length > 1);
  if (sets.length === 0) return [];
  const names = listSome(
    sets[0].topics.map((topic) => group.topicNames[topic]),
    3,
  );
  const rivals = outcomes.filter(({ strategy }) => strategy !== range.name && strategy !== 'random');
  const othersToo = rivals.some(({ owners }) => sets.every((set) => isAligned(group, owners, set)));
  const claim = othersToo
    ? `Only range promises to keep ${names} aligned; that others do so here is chance`
    : `Range is the only one that keeps ${names} aligned`;
  return [`${claim}. If you join such topics by key, stay on range.`];
}
