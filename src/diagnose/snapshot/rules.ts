import { about, type Problem } from '../../advice/finding.ts';
import type { Remedy } from '../../advice/remedy.ts';
import { act, COMPARE_STRATEGIES } from '../../advice/remedy.ts';
import { sumOf } from '../../algorithms/aggregates.ts';
import type { IndexedGroup } from '../../group/indexed-group.ts';
import { type Snapshot, totalsOf } from '../../group/snapshot.ts';
import { NOBODY } from '../../group/topics.ts';
import { count, listSome, percent, plural } from '../../text/words.ts';
import { bunchedTopics } from '../balance/bunches.ts';
import { loadRange } from '../balance/recommend.ts';
import { partitionName, topicOf } from '../balance/work.ts';
import { REASSIGN } from '../catalogue/stalls.ts';
import type { GroupFacts, GroupRule } from './facts.ts';
import { balancingWork, hotPartition, unevenWork } from './work-rules.ts';

function namePartitions(group: IndexedGroup, partitions: number[]): string {
  const names = partitions.slice(0, 5).map((partition) => partitionName(group, partition));
  return `${names.join(', ')}${partitions.length > 5 ? ` and ${count(partitions.length - 5)} more` : ''}`;
}

/** For a group whose client is known, the strategy to set. */
const balancing = ({ client, newProtocol }: Snapshot, what: 'totals' | 'each-topic'): Remedy[] => [
  ...(client || newProtocol ? [{ kind: 'balance', what } as const] : []),
  COMPARE_STRATEGIES,
];

const inRebalance: GroupRule = () => ({
  code: 'rebalancing',
  severity: 'warning',
  message: 'The group was rebalancing, so its members and its balance are not judged.',
  remedies: [act('Run this again once the group is stable. If it keeps rebalancing, run doctor on it, with its logs.')],
});

const noMembers: GroupRule = ({ group, totalLag }) =>
  group.members.length === 0 && {
    code: 'no-members',
    severity: 'warning',
    message: `The group has no members.${totalLag ? ` Its consumer lag is ${plural(totalLag, 'record')}.` : ''} Nothing is being read, unless its consumers commit without joining it, as Flink's do.`,
    remedies: [
      act(
        'If no consumer is running, start one. Otherwise run doctor on the live group, which sees whether the offsets move.',
      ),
    ],
  };

const unownedPartitions: GroupRule = ({ group, classes, perPartition }) => {
  const unowned: number[] = [];
  classes.classOf.forEach((topicClass, topic) => {
    for (let at = group.topicStart[topic]; topicClass >= 0 && at < group.topicStart[topic + 1]; at++) {
      if (group.claims.owners[at] === NOBODY) unowned.push(at);
    }
  });
  const behind = sumOf(unowned, (at) => perPartition?.[at]);
  return (
    unowned.length > 0 && {
      code: 'unowned-partitions',
      severity: 'warning',
      message: `${plural(unowned.length, 'partition')} ${unowned.length > 1 ? 'are' : 'is'} not assigned to any member: ${namePartitions(group, unowned)}.${behind > 0 ? ` ${unowned.length > 1 ? 'Their' : 'Its'} lag is ${count(behind)}.` : ''}`,
      remedies: [REASSIGN],
    }
  );
};

const leaderlessPartitions: GroupRule = ({ snapshot: { unmeasured = [] } }) => {
  const names = unmeasured.flatMap(({ topic, partition, leaderless }) => (leaderless ? `${topic}-${partition}` : []));
  return (
    names.length > 0 && {
      code: 'leaderless-partitions',
      severity: 'error',
      message: `No broker leads ${listSome(names)}, so nothing can be read from there, and that lag is not included in these figures.`,
      remedies: [act('Bring back a broker that holds a replica. No setting of the group helps.')],
    }
  );
};

const unknownLag: GroupRule = ({ snapshot: { unmeasured = [] } }) => {
  const led = unmeasured.filter(({ leaderless }) => !leaderless);
  return (
    led.length > 0 && {
      code: 'lag-unknown',
      severity: 'warning',
      message: `The lag of ${listSome(led.map(({ topic, partition }) => `${topic}-${partition}`))} is not included in these figures: ${listSome([...new Set(led.map(({ why }) => why))], 3)}.`,
      remedies: [act('Check that broker, and run this again once it is back or its partitions have new leaders.')],
    }
  );
};

/** Describe output has a dash for the lag of a partition without a commit. */
const uncommitted: GroupRule = ({ group, snapshot: { lacksSubscriptions, ends, lag } }) => {
  const partitions = group.topicNames.flatMap((name, topic) =>
    [...((lacksSubscriptions && ends?.get(name)) || [])]
      .flatMap(([partition, end]) =>
        end > 0 && !lag?.get(name)?.has(partition) ? group.topicStart[topic] + partition : [],
      )
      .filter((at) => group.claims.owners[at] !== NOBODY),
  );
  return (
    partitions.length > 0 && {
      code: 'lag-unknown',
      severity: 'info',
      message: `The group has no committed offset for ${namePartitions(group, partitions)}, so the lag there is not known, and is not included in these figures.`,
      remedies: [act('Run doctor on the live group, which sees whether records arrive there without a commit.')],
    }
  );
};

const unreadTopics: GroupRule = ({ group, classes }) => {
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

const idleMembers: GroupRule = (facts) => {
  const { group, figures, best, snapshot } = facts;
  const ids = group.members.filter((_, member) => figures.loads[member] === 0).map(({ id }) => id);
  return (
    ids.length > 0 &&
    figures.assigned > 0 && {
      code: 'idle-members',
      severity: 'warning',
      message: `${plural(ids.length, 'member')} ${ids.length === 1 ? 'is' : 'are'} idle: ${listSome(ids, 3)}.`,
      remedies:
        best.idle < figures.idle
          ? group.traffic
            ? balancingWork(facts)
            : balancing(snapshot, 'totals')
          : [act('The group has more members than it can give partitions to. Add partitions, or run fewer members.')],
    }
  );
};

/** Members with no topic in common may subscribe to different ones, and then no strategy can move a partition between them. */
function mayReadOwnTopics({ lacksSubscriptions, group }: Snapshot): boolean {
  const owners = group.members.map(({ owned = {} }) => new Set(Object.keys(owned))).filter(({ size }) => size > 0);
  return (
    Boolean(lacksSubscriptions) && ![...(owners[0] ?? [])].some((topic) => owners.every((each) => each.has(topic)))
  );
}

/** A verdict on the balance, or a remark with the other reading. */
const onBalance = (isInDoubt: boolean | undefined, message: string): Pick<Problem, 'severity' | 'message'> =>
  isInDoubt
    ? {
        severity: 'info',
        message: `${message} That is fine if the members subscribe to different topics, which describe output does not show.`,
      }
    : { severity: 'warning', message };

const unevenLoad: GroupRule = ({ figures, best, snapshot }) =>
  figures.assigned === best.assigned &&
  figures.squares > best.squares && {
    code: 'uneven-load',
    ...onBalance(
      mayReadOwnTopics(snapshot),
      `Members hold ${loadRange(figures)} partitions each. The best balance is ${loadRange(best)}.`,
    ),
    remedies: balancing(snapshot, 'totals'),
  };

const bunches: GroupRule = ({ group, classes, snapshot }) => {
  const bunched = bunchedTopics(group, classes, group.claims.owners);
  return (
    bunched.length > 0 && {
      code: 'bunched-topic',
      ...onBalance(
        snapshot.lacksSubscriptions,
        `One member has most partitions of these topics: ${listSome(bunched, 3)}.`,
      ),
      remedies: [
        act('A sticky strategy will not move partitions only to spread a topic.'),
        ...balancing(snapshot, 'each-topic'),
      ],
    }
  );
};

const droppedClaims: GroupRule = ({ group }) => {
  const partitions = [...new Set(group.claims.dropped.map(({ partition }) => partition))].sort((a, b) => a - b);
  return (
    partitions.length > 0 && {
      code: 'conflicting-claims',
      severity: 'warning',
      message: `These partitions are claimed by two members, or by one that does not subscribe to their topic: ${namePartitions(group, partitions)}.`,
      remedies: [
        act(
          'The next rebalance resolves this. The member with the highest generation keeps the partition, and in a tie neither does.',
        ),
      ],
    }
  );
};

const unreadLag: GroupRule = ({ snapshot: { abandoned = [] } }) => {
  const waiting = abandoned.filter(([, lag]) => lag > 0).sort((left, right) => right[1] - left[1]);
  return (
    waiting.length > 0 && {
      code: 'unread-lag',
      subject: about('topic', waiting[0][0]),
      severity: 'warning',
      message: `No member reads ${listSome(
        waiting.map(([topic, lag]) => `${topic} (lag ${count(lag)})`),
        3,
      )}, where the group has offsets.`,
      remedies: [
        act(
          'If the group should read there, check how its members name the topic. If not, kafka-consumer-groups --delete-offsets clears the lag.',
        ),
      ],
    }
  );
};

/** The partition with most of the lag, where that is far more than the others have. */
function laggingPartition({ perPartition, totalLag = 0, snapshot }: GroupFacts): number | undefined {
  if (!perPartition || perPartition.length < 2 || snapshot.unmeasured?.length) return undefined;
  const most = perPartition.reduce((top, lag) => Math.max(top, lag), 0);
  const usual = (totalLag - most) / (perPartition.length - 1);
  return most >= 100 && most > 0.5 * totalLag && most >= 10 * usual ? perPartition.indexOf(most) : undefined;
}

/** The partition has had no more records than its topic's others. */
function hasEvenTraffic({ group, snapshot }: GroupFacts, at: number): boolean {
  const topic = topicOf(group, at);
  const ends = snapshot.ends?.get(topic) ?? new Map<number, number>();
  const own = ends.get(at - group.topicStart[group.topicNames.indexOf(topic)]);
  return (
    ends.size > 1 && own !== undefined && own <= (1.2 * (sumOf([...ends], ([, end]) => end) - own)) / (ends.size - 1)
  );
}

/** A lag below this is what a busy group has between two commits. */
const NOTABLE_LAG = 10_000;

/** The lag's share of all that the group's partitions were ever written. */
function lagShare({ snapshot: { ends }, totalLag = 0 }: GroupFacts): number | undefined {
  const written = sumOf(totalsOf(ends, [...(ends?.keys() ?? [])]), ([, total]) => total);
  return written >= totalLag && written > 0 ? totalLag / written : undefined;
}

/** A snapshot has no times, so only a lag that few topics gather between two commits shows that records are late. */
function lagSeverity(facts: GroupFacts): Problem['severity'] {
  const { totalLag = 0, snapshot } = facts;
  const isLate = totalLag >= 1_000_000 || (totalLag >= NOTABLE_LAG && (lagShare(facts) ?? 0) >= 0.1);
  return snapshot.lag && isLate ? 'warning' : 'info';
}

const lagOnOnePartition: GroupRule = (facts) => {
  const { group, perPartition, totalLag = 0 } = facts;
  const at = laggingPartition(facts);
  if (at === undefined || group.claims.owners[at] === NOBODY) return false;
  const owner = group.members[group.claims.owners[at]].id;
  return {
    code: 'lag-on-one-partition',
    subject: about('topic', topicOf(group, at)),
    severity: lagSeverity(facts),
    message: `${namePartitions(group, [at])} has ${count(perPartition?.[at] ?? 0)} of the group's ${count(totalLag)} records of lag. It is read by ${owner}.`,
    remedies: [
      act(
        `${hasEvenTraffic(facts, at) ? 'Its end offset is like those of the others, so the cause is not a hot key: its consumer is stuck or slow.' : 'A snapshot cannot show whether a record is stuck or a key is hot.'} Run doctor on the live group, which sees whether the offset moves. More members do not help, since only one member can read a partition.`,
      ),
    ],
  };
};

const lagOnOneMember: GroupRule = (facts) => {
  const { group, lags = [], totalLag = 0, snapshot } = facts;
  if (snapshot.unmeasured?.length || laggingPartition(facts) !== undefined) return false;
  const most = lags.reduce((top, lag) => Math.max(top, lag), 0);
  return (
    lags.length > 1 &&
    most >= 1000 &&
    most >= 0.8 * totalLag && {
      code: 'lag-on-one-member',
      subject: about('member', group.members[lags.indexOf(most)].id),
      severity: lagSeverity(facts),
      message: `${group.members[lags.indexOf(most)].id} has ${count(most)} of the group's ${count(totalLag)} records of lag.`,
      remedies: [
        act(
          'Even out the load if it holds more partitions than the others. If not, look for a hot key or a slow host. Run doctor on the live group to see whether the lag grows or shrinks.',
        ),
      ],
    }
  );
};

const largeLag: GroupRule = (facts) => {
  const { group, perPartition, totalLag = 0, snapshot } = facts;
  if (!snapshot.lag || totalLag < NOTABLE_LAG || group.members.length === 0) return false;
  const [share = 0, behind] = [lagShare(facts), perPartition?.filter((lag) => lag > 0).length ?? 0];
  return {
    code: 'large-lag',
    severity: lagSeverity(facts),
    message: `The group has a lag of ${plural(totalLag, 'record')} on ${plural(behind, 'partition')}${share >= 0.01 ? `, which is ${percent(Math.floor(100 * share) / 100)} of all that was ever written to its partitions` : ''}. A snapshot cannot show how long they have waited, or whether the lag grows or shrinks.`,
    remedies: [
      act(
        `Run doctor on the live group, which sees whether it catches up.${behind > group.members.length ? ` If it does not, up to ${count(behind)} members can share these partitions.` : ''}`,
      ),
    ],
  };
};

/** The lag, by the narrowest place that has most of it. */
const lag: GroupRule = (facts) => lagOnOnePartition(facts) || lagOnOneMember(facts) || largeLag(facts);

const ofASettledGroup = ({ traffic }: IndexedGroup): GroupRule[] => [
  noMembers,
  unownedPartitions,
  unreadLag,
  uncommitted,
  idleMembers,
  ...(traffic ? [unevenWork, hotPartition] : [unevenLoad, bunches]),
  droppedClaims,
  unreadTopics,
  lag,
];

export const rulesFor = ({ snapshot: { rebalancing }, group }: GroupFacts): GroupRule[] => [
  leaderlessPartitions,
  unknownLag,
  ...(rebalancing ? [inRebalance, largeLag] : ofASettledGroup(group)),
];
