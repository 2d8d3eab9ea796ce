import { advise } from '../../advice/advise.ts';
import { about, type Finding, gravestFirst, type Problem } from '../../advice/finding.ts';
import { sticky } from '../../assignors/strategies.ts';
import { mergeAlikeTopics } from '../../group/classes.ts';
import { type Figures, measure } from '../../group/figures.ts';
import { type IndexedGroup, indexOfNames } from '../../group/indexed-group.ts';
import type { Snapshot } from '../../group/snapshot.ts';
import { indexSnapshot } from '../../group/snapshot.ts';
import { NOBODY } from '../../group/topics.ts';
import { COMMON_PROFILES, findProfile } from '../../profiles/clients.ts';
import { STRATEGY } from '../../profiles/keys.ts';
import type { Profile } from '../../profiles/profile.ts';
import type { Settings } from '../../profiles/settings.ts';
import { strategyIn, unreadSettings, withValues } from '../../profiles/settings.ts';
import { balancedByWork, marginFor } from '../balance/work.ts';
import type { GroupFacts } from './facts.ts';
import { rulesFor } from './rules.ts';

export interface Inspection {
  group: IndexedGroup;
  figures: Figures;
  /** Per member. Absent when the source has no offsets. */
  lags: number[] | undefined;
  totalLag: number | undefined;
  /** Per member: partitions whose lag could not be read, and is in neither figure. */
  unmeasured: number[];
  findings: Finding[];
}

/** Records behind per partition index. */
export function partitionLags(snapshot: Snapshot, group: IndexedGroup): Float64Array | undefined {
  if (!snapshot.lag)
    return snapshot.group.backlog && (group.traffic?.backlog ?? new Float64Array(group.claims.owners.length));
  const lags = new Float64Array(group.claims.owners.length);
  group.topicNames.forEach((name, topic) => {
    for (const [partition, lag] of snapshot.lag?.get(name) ?? []) lags[group.topicStart[topic] + partition] = lag;
  });
  return lags;
}

export function lagPerMember(lags: Float64Array, owners: Int32Array, memberCount: number): number[] {
  const sums = new Array<number>(memberCount).fill(0);
  owners.forEach((owner, partition) => {
    if (owner !== NOBODY) sums[owner] += lags[partition];
  });
  return sums;
}

function factsOf(snapshot: Snapshot): GroupFacts & Omit<Inspection, 'findings'> {
  const group = indexSnapshot(snapshot);
  const { owners } = group.claims;
  const perPartition = partitionLags(snapshot, group);
  const topicIndex = indexOfNames(group.topicNames);
  const unmeasured = group.members.map(() => 0);
  for (const { topic, partition } of snapshot.unmeasured ?? []) {
    const owner = owners[group.topicStart[topicIndex.get(topic) as number] + partition];
    if (owner !== NOBODY) unmeasured[owner]++;
  }
  const standing = {
    group,
    unmeasured,
    figures: measure(group, owners),
    lags: perPartition && lagPerMember(perPartition, owners, group.members.length),
    totalLag: perPartition?.reduce((sum, lag) => sum + lag, 0),
  };
  const margin = marginFor(group, snapshot.sampleMs);
  return {
    margin,
    ...standing,
    snapshot,
    perPartition,
    classes: mergeAlikeTopics(group),
    best: group.traffic ? balancedByWork(group, margin) : measure(group, sticky.solve(group, 0)),
  };
}

const problemsIn = (facts: GroupFacts): Problem[] =>
  rulesFor(facts)
    .flatMap((rule) => rule(facts) || [])
    .map((problem) => ({ subject: about('group', facts.snapshot.name), ...problem }));

export const problemsOfGroup = (snapshot: Snapshot): Problem[] => problemsIn(factsOf(snapshot));

export function inspectGroup(snapshot: Snapshot): Inspection {
  const facts = factsOf(snapshot);
  const { group, figures, lags, totalLag, unmeasured } = facts;
  const consumers = consumersOf(snapshot);
  const findings = problemsIn(facts).map((problem) => advise(problem, consumers));
  return { group, figures, lags, totalLag, unmeasured, findings: gravestFirst(findings) };
}

/** The consumers that the group may have, with what the snapshot shows of their settings. */
export function consumersOf(
  { client, newProtocol, strategy }: Partial<Snapshot>,
  known: Profile | undefined = findProfile(client),
): Settings[] {
  const possible = known
    ? [known]
    : COMMON_PROFILES.filter(({ settings }) => !newProtocol || settings['group.protocol']);
  return possible.map((profile) => {
    if (newProtocol)
      return withValues(unreadSettings(profile), {
        'group.protocol': 'consumer',
        'group.remote.assignor': strategy ?? '',
      });
    return withValues(
      unreadSettings(profile),
      strategy ? { [STRATEGY]: [strategyIn(profile, strategy)?.spelling ?? strategy] } : {},
    );
  });
}
