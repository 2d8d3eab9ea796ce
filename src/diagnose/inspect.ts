import type { Problem } from '../advice/finding.ts';
import { about, type Finding, gravestFirst } from '../advice/finding.ts';
import { advise } from '../advice/offer.ts';
import type { Remedy } from '../advice/remedy.ts';
import { act } from '../advice/remedy.ts';
import { lastAtMost } from '../algorithms/buckets.ts';
import { sticky } from '../assignors/strategies.ts';
import { type Classes, mergeAlikeTopics } from '../group/classes.ts';
import { type Figures, measure } from '../group/figures.ts';
import { indexGroup } from '../group/index-group.ts';
import { type IndexedGroup, indexOfNames } from '../group/indexed-group.ts';
import type { Snapshot } from '../group/snapshot.ts';
import { NOBODY } from '../group/topics.ts';
import { PROFILES } from '../profiles/clients.ts';
import { STRATEGY } from '../profiles/keys.ts';
import type { Settings } from '../profiles/settings.ts';
import { strategyIn, unreadSettings, withValues } from '../profiles/settings.ts';
import { count, listSome, plural } from '../text/words.ts';
import { bunchedTopics } from './bunches.ts';
import { loadRange } from './recommend.ts';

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

interface Facts extends Omit<Inspection, 'findings'> {
  snapshot: Snapshot;
  classes: Classes;
  /** What sticky would reach. */
  best: Figures;
}

/** Records behind per partition index. */
export function partitionLags(snapshot: Snapshot, group: IndexedGroup): Float64Array | undefined {
  if (!snapshot.lag) return undefined;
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

export function inspectGroup(snapshot: Snapshot): Inspection {
  const group = indexGroup(snapshot.group);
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
  const facts: Facts = {
    ...standing,
    snapshot,
    classes: mergeAlikeTopics(group),
    best: measure(group, sticky.solve(group, 0)),
  };
  const problems = RULES.flatMap((rule) => rule(facts) || []);
  const consumers = consumersOf(snapshot);
  const findings = problems.map((problem) => advise({ subject: about('group', snapshot.name), ...problem }, consumers));
  return { ...standing, findings: gravestFirst(findings) };
}

/** The consumers that the group may have, with what the snapshot shows of their settings. */
function consumersOf({ client, newProtocol, strategy }: Snapshot): Settings[] {
  const possible = PROFILES.filter(({ name, settings }) =>
    client ? name === client : !newProtocol || settings['group.protocol'],
  );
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

function namePartitions(group: IndexedGroup, partitions: number[]): string {
  const names = partitions.slice(0, 5).map((partition) => {
    const topic = lastAtMost(group.topicStart, partition);
    return `${group.topicNames[topic]}-${partition - group.topicStart[topic]}`;
  });
  return `${names.join(', ')}${partitions.length > 5 ? ` and ${count(partitions.length - 5)} more` : ''}`;
}

type Rule = (facts: Facts) => (Omit<Problem, 'subject'> & Partial<Problem>) | false;

const COMPARE = act('Run compare to see what each strategy would give.');

/** For a group whose client is known, the strategy to set. */
const rebalancing = ({ client, newProtocol }: Snapshot, what: 'totals' | 'each-topic'): Remedy[] => [
  ...(client || newProtocol ? [{ kind: 'balance', what } as const] : []),
  COMPARE,
];

const noMembers: Rule = ({ group }) =>
  group.members.length === 0 && {
    code: 'no-members',
    severity: 'warning',
    message: 'The group has no members, so nothing is being read.',
    remedies: [act('Start a consumer with this group id.')],
  };

const unownedPartitions: Rule = ({ group, classes }) => {
  const unowned: number[] = [];
  classes.classOf.forEach((topicClass, topic) => {
    for (let at = group.topicStart[topic]; topicClass >= 0 && at < group.topicStart[topic + 1]; at++) {
      if (group.claims.owners[at] === NOBODY) unowned.push(at);
    }
  });
  return (
    unowned.length > 0 && {
      code: 'unowned-partitions',
      severity: 'warning',
      message: `Nobody owns ${plural(unowned.length, 'partition')}: ${namePartitions(group, unowned)}.`,
      remedies: [
        act(
          "If no rebalance is under way, the leader has not seen them yet , or its assignor ignores subscriptions, as KafkaJS's own does. Restarting a member forces a new assignment.",
        ),
      ],
    }
  );
};

const leaderlessPartitions: Rule = ({ snapshot: { unmeasured = [] } }) => {
  const names = unmeasured.flatMap(({ topic, partition, leaderless }) => (leaderless ? `${topic}-${partition}` : []));
  return (
    names.length > 0 && {
      code: 'leaderless-partitions',
      severity: 'error',
      message: `No broker leads ${listSome(names)}, so nothing can be read from there, and that lag is in no figure here.`,
      remedies: [act('Bring back a broker that holds a replica. No setting of the group helps.')],
    }
  );
};

const unknownLag: Rule = ({ snapshot: { unmeasured = [] } }) => {
  const led = unmeasured.filter(({ leaderless }) => !leaderless);
  return (
    led.length > 0 && {
      code: 'lag-unknown',
      severity: 'warning',
      message: `The lag of ${listSome(led.map(({ topic, partition }) => `${topic}-${partition}`))} is in no figure here: ${listSome([...new Set(led.map(({ why }) => why))], 3)}.`,
      remedies: [act('Check that broker, and look again once it is back or its partitions have new leaders.')],
    }
  );
};

const unreadTopics: Rule = ({ group, classes }) => {
  const names = group.topicNames.filter((_, topic) => classes.classOf[topic] < 0);
  return (
    group.members.length > 0 &&
    names.length > 0 && {
      code: 'unread-topics',
      severity: 'info',
      message: `No member subscribes to ${listSome(names)}.`,
      remedies: [act('Subscribe a member, if the group should read this.')],
    }
  );
};

const idleMembers: Rule = ({ group, figures, best, snapshot }) => {
  const ids = group.members.filter((_, member) => figures.loads[member] === 0).map(({ id }) => id);
  return (
    ids.length > 0 &&
    figures.assigned > 0 && {
      code: 'idle-members',
      severity: 'warning',
      message: `${plural(ids.length, 'member')} ${ids.length === 1 ? 'is' : 'are'} idle: ${listSome(ids, 3)}.`,
      remedies:
        best.idle < figures.idle
          ? rebalancing(snapshot, 'totals')
          : [act('There are too few partitions to go round. Add some, or run fewer members.')],
    }
  );
};

const unevenLoad: Rule = ({ figures, best, snapshot }) =>
  figures.assigned === best.assigned &&
  figures.squares > best.squares && {
    code: 'uneven-load',
    severity: 'warning',
    message: `Members hold ${loadRange(figures)} partitions each. The best balance is ${loadRange(best)}.`,
    remedies: rebalancing(snapshot, 'totals'),
  };

const bunches: Rule = ({ group, classes, snapshot }) => {
  const bunched = bunchedTopics(group, classes, group.claims.owners);
  return (
    bunched.length > 0 && {
      code: 'bunched-topic',
      severity: 'warning',
      message: `Bunched on one member: ${listSome(bunched, 3)}.`,
      remedies: [
        act('A sticky strategy will not move partitions only to spread a topic.'),
        ...rebalancing(snapshot, 'each-topic'),
      ],
    }
  );
};

const droppedClaims: Rule = ({ group }) => {
  const partitions = [...new Set(group.claims.dropped.map(({ partition }) => partition))].sort((a, b) => a - b);
  return (
    partitions.length > 0 && {
      code: 'conflicting-claims',
      severity: 'warning',
      message: `Claimed twice, or by a member that does not subscribe: ${namePartitions(group, partitions)}.`,
      remedies: [
        act('The highest generation keeps a partition and a tie cancels both claims. The next rebalance settles it.'),
      ],
    }
  );
};

const lagOnOneMember: Rule = ({ group, lags = [], totalLag = 0, snapshot }) => {
  if (snapshot.unmeasured?.length) return false;
  const most = lags.reduce((top, lag) => Math.max(top, lag), 0);
  return (
    lags.length > 1 &&
    most >= 1000 &&
    most >= 0.8 * totalLag && {
      code: 'lag-on-one-member',
      subject: about('member', group.members[lags.indexOf(most)].id),
      severity: 'info',
      message: `${group.members[lags.indexOf(most)].id} has ${count(most)} of the group's ${count(totalLag)} records of lag.`,
      remedies: [
        act(
          'Even out the load if it holds more partitions than the others. If not, look for a hot key or a slow host.',
        ),
      ],
    }
  );
};

const RULES = [
  leaderlessPartitions,
  unknownLag,
  noMembers,
  unownedPartitions,
  idleMembers,
  unevenLoad,
  bunches,
  droppedClaims,
  unreadTopics,
  lagOnOneMember,
];
