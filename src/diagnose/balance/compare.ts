import { bucket } from '../../algorithms/buckets.ts';
import type { Assignor } from '../../assignors/assignor.ts';
import { settle } from '../../assignors/assignor.ts';
import { type AlignedTopics, alignedTopics } from '../../assignors/range.ts';
import {
  BUILT_IN,
  cooperativeSticky,
  findBuiltIn,
  loadAware,
  random,
  range,
  roundRobin,
  sticky,
  usesTraffic,
} from '../../assignors/strategies.ts';
import { type Classes, mergeAlikeTopics } from '../../group/classes.ts';
import { type Figures, measure } from '../../group/figures.ts';
import type { IndexedGroup } from '../../group/indexed-group.ts';
import type { Snapshot } from '../../group/snapshot.ts';
import type { Owners } from '../../group/topics.ts';
import { BROKER } from '../../profiles/broker.ts';
import { findProfile, PROFILES } from '../../profiles/clients.ts';
import { STRATEGY } from '../../profiles/keys.ts';
import { BEST_CASE, isPredictable } from '../../profiles/leaders/alike.ts';
import type { Profile } from '../../profiles/profile.ts';
import { canBeIncremental, defaultSettings, strategyIn } from '../../profiles/settings.ts';
import { listSome } from '../../text/words.ts';
import { bunchedTopics } from './bunches.ts';
import type { StrategyOutcome } from './recommend.ts';
import { recommend, recommendByWork } from './recommend.ts';
import { marginFor } from './work.ts';

export interface Comparison {
  group: IndexedGroup;
  outcomes: StrategyOutcome[];
  recommended: string;
  reason: string;
  caveats: string[];
}

/** Who assigns: the broker, a leader of a known client, or one that could be any. */
export type Leader = Pick<Snapshot, 'client' | 'newProtocol' | 'sampleMs'>;

/** Such as Kafka Streams, which takes no strategy. */
const assignsItself = (profile: Profile): boolean => !strategyIn(profile, range.name);

function assignorsOf({ client, newProtocol }: Leader): Assignor[] {
  const profile = PROFILES.find((each) => each.name === client && !assignsItself(each));
  if (newProtocol)
    return [
      ...BUILT_IN.map((each) => BROKER.assignors.find(({ name }) => name === each.name) ?? each),
      BROKER.assignors[0],
    ];
  // Random and load-aware are the yardsticks, whatever the client.
  return BUILT_IN.flatMap((each) =>
    !profile || each === random || each === loadAware ? each : (strategyIn(profile, each.name)?.assignor ?? []),
  );
}

export function compareStrategies(
  group: IndexedGroup,
  seed: number,
  extra: readonly Assignor[] = [],
  leader: Leader = {},
): Comparison {
  const classes = mergeAlikeTopics(group);
  const notes = new Set<string>();
  const anyLeader = !leader.client && !leader.newProtocol;
  const builtIn = assignorsOf(leader).filter((each) => group.traffic || !usesTraffic(each));
  const outcomes = [...builtIn, ...new Set(extra.filter((each) => !BUILT_IN.includes(each)))].map(
    (assignor): StrategyOutcome => {
      let bestCase =
        anyLeader &&
        assignor.usesClaims &&
        !usesTraffic(assignor) &&
        BUILT_IN.includes(assignor) &&
        !isPredictable(group, classes);
      const owners = settle(assignor, group, seed, (text) => {
        if (text === BEST_CASE) bestCase = true;
        else notes.add(text);
      });
      const figures = measure(group, owners);
      return {
        strategy: assignor.name,
        owners,
        ...figures,
        bestCase,
        isLopsided: assignor.name === range.name && isLopsided(group, classes, owners, figures),
      };
    },
  );
  const outcomeOf = (name: string): StrategyOutcome =>
    outcomes.find(({ strategy }) => strategy === name) as StrategyOutcome;
  const readsOn = PROFILES.every((profile) => profile.name !== leader.client || canBeIncremental(profile));
  const byCount = leader.newProtocol
    ? recommend([outcomeOf(range.name)], outcomeOf(BROKER.assignors[0].name), true)
    : recommend(
        outcomes,
        outcomeOf(readsOn ? cooperativeSticky.name : sticky.name) ?? outcomeOf(roundRobin.name),
        readsOn,
        startsWithRange(leader),
      );

  const usable = outcomes.filter(({ strategy }) => isUsable(leader, strategy));
  const advice = group.traffic
    ? recommendByWork(outcomes, usable, byCount, marginFor(group, leader.sampleMs))
    : byCount;
  const bunched = group.traffic ? [] : bunchedTopics(group, classes, outcomeOf(advice.recommended).owners);
  const caveats = [
    ...(bunched.length > 0
      ? [
          `${advice.recommended} assigns most partitions of these topics to one member: ${listSome(bunched, 3)}. If their traffic differs, spread them with ${leader.newProtocol ? 'range' : 'roundrobin'}.`,
        ]
      : []),
    ...notes,
    ...alignmentCaveat(group, outcomes),
    ...leaderCaveats(leader, outcomes),
  ];
  return { group, outcomes, ...advice, caveats };
}

function isLopsided(
  { topicStart }: IndexedGroup,
  { classOf, subscribers, count }: Classes,
  owners: Owners,
  { loads }: Figures,
): boolean {
  const least = Array.from({ length: count }, (_, at) =>
    bucket(subscribers, at).reduce((low, member) => Math.min(low, loads[member]), Infinity),
  );
  return classOf.some(
    (topicClass, topic) =>
      topicClass >= 0 &&
      owners.subarray(topicStart[topic], topicStart[topic + 1]).some((owner) => loads[owner] > least[topicClass] + 1),
  );
}

function startsWithRange({ client }: Leader): boolean {
  const profile = findProfile(client);
  return !profile || strategyIn(profile, defaultSettings(profile).values[STRATEGY][0])?.assignor.name === range.name;
}

/** Custom assignors go wherever the plug-ins do. */
function isUsable({ client, newProtocol }: Leader, strategy: string): boolean {
  if (newProtocol) return BROKER.assignors.some(({ name }) => name === strategy);
  const name = findBuiltIn(strategy)?.name ?? loadAware.name;
  return name !== random.name && PROFILES.every((profile) => profile.name !== client || strategyIn(profile, name));
}

function leaderCaveats({ client, newProtocol }: Leader, outcomes: StrategyOutcome[]): string[] {
  const unsure = outcomes.filter(({ bestCase }) => bestCase).map(({ strategy }) => strategy);
  const profile = PROFILES.find(({ name }) => name === client);
  const title = profile?.title;
  if (profile && assignsItself(profile))
    return [`${title} assigns partitions itself and takes none of these strategies, so leave it as it is.`];
  const whose = newProtocol
    ? 'Under the new protocol the broker assigns partitions, so only range and uniform are available.'
    : title
      ? `The figures are for a leader that runs ${title}.`
      : "The client is not known, so the sticky figures are those of this package's plug-ins. Java and librdkafka spread topics in their own ways.";
  const upgrades = outcomes.flatMap(({ strategy }) => {
    const since = profile && strategyIn(profile, strategy)?.since;
    return since ? `${strategy} needs ${title} ${since} or newer.` : [];
  });
  if (unsure.length === 0) return [whose, ...upgrades];
  return [
    whose,
    ...upgrades,
    `Members subscribe differently or have racks, so the figures for ${unsure.join(' and ')} are a best case.`,
  ];
}

function isAligned(group: IndexedGroup, owners: Owners, { topics, size }: AlignedTopics): boolean {
  const [first, ...others] = topics.map((topic) =>
    owners.subarray(group.topicStart[topic], group.topicStart[topic] + size),
  );
  return others.every((other) => other.every((owner, partition) => owner === first[partition]));
}

function alignmentCaveat(group: IndexedGroup, outcomes: StrategyOutcome[]): string[] {
  const sets = alignedTopics(group).filter(({ topics, subscribers }) => topics.length > 1 && subscribers.length > 1);
  if (sets.length === 0) return [];
  const names = listSome(
    sets[0].topics.map((topic) => group.topicNames[topic]),
    3,
  );
  const rivals = outcomes.filter(({ strategy }) => strategy !== range.name && strategy !== 'random');
  const othersToo = rivals.some(({ owners }) => sets.every((set) => isAligned(group, owners, set)));
  const claim = othersToo
    ? `Only range guarantees that ${names} stay co-partitioned. The other strategies do so here by chance`
    : `Only range keeps ${names} co-partitioned`;
  return [`${claim}. If you join such topics by key, stay on range.`];
}
