import type { Finding, Problem } from '../../advice/finding.ts';
import { about } from '../../advice/finding.ts';
import { advise } from '../../advice/offer.ts';
import { act, slowWorkRemedies } from '../../advice/remedy.ts';
import type { Cause } from '../../group/rebalance.ts';
import { PROFILES, profileOf } from '../../profiles/clients.ts';
import type { SignKind } from '../../profiles/logs/pattern.ts';
import { unreadSettings } from '../../profiles/settings.ts';
import { count, listSome, plural } from '../../text/words.ts';
import type { Episode } from './episodes.ts';
import { evidenceOf, type Sign, stableName } from './sign.ts';

interface Facts {
  /** "In group x", for the start of a message. */
  where: string;
  episodes: Episode[];
  causedBy(...causes: Cause[]): Episode[];
  signsOf(kind: SignKind): Sign[];
}

type Rule = (facts: Facts) => (Omit<Problem, 'evidence' | 'subject'> & { shownBy: Sign[] }) | false | undefined;

const MOST_EVIDENCE = 4;
/** Departures further apart than this are not one deploy or one loop. */
const SPELL_GAP_MS = 15 * 60_000;

export function findPatterns(group: string | undefined, episodes: Episode[], signs: Sign[]): Finding[] {
  const facts: Facts = {
    where: group === undefined ? 'In these logs' : `In group ${group}`,
    episodes,
    causedBy: (...causes) => episodes.filter(({ cause }) => causes.includes(cause)),
    signsOf: (kind) => signs.filter((sign) => sign.kind === kind),
  };
  const clients = new Set(signs.flatMap(({ client }) => client ?? []));
  const consumers = (clients.size > 0 ? [...clients].map(profileOf) : PROFILES).map(unreadSettings);
  return RULES.flatMap((rule) => {
    const found = rule(facts);
    if (!found) return [];
    const { shownBy, ...problem } = found;
    const evidence = shownBy.slice(0, MOST_EVIDENCE).map(evidenceOf);
    return advise({ ...problem, subject: about('group', group), evidence }, consumers);
  });
}

const tellingSigns = (episodes: Episode[]): Sign[] =>
  episodes.map(({ signs, cause }) => signs.find((sign) => sign.cause === cause) ?? signs[0]);
const namesIn = (episodes: Episode[]): string =>
  listSome([...new Set(episodes.map(({ member }) => (member ? stableName(member) : 'a member')))], 3);

/** Departures that lie close together, split into those of old members and those of their replacements. */
function spells(episodes: Episode[]): { old: Episode[]; replacements: Episode[]; joins: number }[] {
  const result: ReturnType<typeof spells> = [];
  let joinedSince = new Set<string | undefined>();
  let timedOut = new Set<string>();
  let lastMs = -Infinity;
  let joinJustBefore = false;
  for (const episode of episodes) {
    const { cause, member, atMs = 0 } = episode;
    const spell = atMs - lastMs <= SPELL_GAP_MS ? result.at(-1) : undefined;
    if (cause === 'member-joined') {
      joinedSince.add(member);
      if (spell) spell.joins++;
      joinJustBefore = result.length > 0 || episode !== episodes[0];
    }
    if (cause !== 'member-left' && cause !== 'session-timeout') continue;
    if (!spell) {
      result.push({ old: [], replacements: [], joins: joinJustBefore ? 1 : 0 });
      [joinedSince, timedOut] = [new Set(), new Set()];
    }
    const current = result[result.length - 1];
    const name = stableName(member ?? '');
    const again =
      (member !== undefined && joinedSince.has(member)) ||
      (cause === 'session-timeout' && timedOut.has(name) && current.joins > 0);
    (again ? current.replacements : current.old).push(episode);
    if (cause === 'session-timeout') timedOut.add(name);
    [lastMs, joinJustBefore] = [atMs, false];
  }
  return result;
}

/** The process lived on, since it logged that it had been dropped. */
const survived = ({ signs }: Episode): boolean => signs.some(({ kind }) => kind === 'dropped');

const slowBatches: Rule = ({ where, causedBy, signsOf }) => {
  const timeouts = causedBy('poll-timeout');
  const failures = signsOf('commit-failed');
  const loops = timeouts.length > 1;
  const commits = failures.length > 0 ? ' Commits failed, so records were handled twice.' : '';
  return (
    timeouts.length > 0 && {
      code: loops ? 'slow-batch-loop' : 'slow-batch',
      severity: loops ? 'error' : 'warning',
      message: `${where}, ${namesIn(timeouts)} outran max.poll.interval.ms ${plural(timeouts.length, 'time')}.${loops ? ' Each next owner starts on the same slow records.' : ''}${commits}`,
      remedies: [
        ...slowWorkRemedies(),
        act('A longer session does not help. check --processing works out the values.'),
      ],
      shownBy: [...tellingSigns(timeouts.slice(0, MOST_EVIDENCE - 1)), ...failures],
    }
  );
};

const missedHeartbeats: Rule = ({ where, causedBy }) => {
  const stalls = causedBy('session-timeout').filter(survived);
  return (
    stalls.length > 0 && {
      code: stalls.length > 1 ? 'missed-heartbeats-loop' : 'missed-heartbeats',
      severity: stalls.length > 1 ? 'error' : 'warning',
      message: `${where}, ${namesIn(stalls)} lived on but sent no heartbeat for a whole session, ${plural(stalls.length, 'time')}.`,
      remedies: [
        { kind: 'lengthen-session' },
        { kind: 'heartbeat-in-handler' },
        act('Look for long pauses or network loss.'),
      ],
      shownBy: tellingSigns(stalls),
    }
  );
};

const crashLoop: Rule = ({ where, episodes }) => {
  const loops = spells(episodes.filter((episode) => !survived(episode))).filter(({ replacements }) => {
    return replacements.length > 1 || replacements.some(({ cause }) => cause === 'session-timeout');
  });
  const deaths = loops.flatMap(({ old, replacements }) => [old[0], ...replacements]);
  return (
    deaths.length > 0 && {
      code: 'crash-loop',
      severity: 'error',
      message: `${where}, ${namesIn(deaths)} went ${plural(deaths.length, 'time')} and came back in between. Each round rebalances the group twice.`,
      remedies: [
        act('Find why the process ends: out of memory, a failing liveness probe, a record that it cannot handle.'),
        { kind: 'use-static-membership' },
      ],
      shownBy: tellingSigns(deaths),
    }
  );
};

const rollingDeploy: Rule = ({ where, episodes }) => {
  const deploys = spells(episodes).map(({ old, replacements, joins }) => ({
    leaves: old.filter(({ cause }) => cause === 'member-left'),
    replacements,
    joins,
  }));
  const leaves = deploys.flatMap((spell) =>
    spell.leaves.length > 1 && spell.joins > 1 && spell.leaves.length > spell.replacements.length ? spell.leaves : [],
  );
  return (
    leaves.length > 0 && {
      code: 'rolling-deploy',
      severity: 'info',
      message: `${where}, ${count(leaves.length)} members closed one after another and were replaced, as in a rolling deploy. Each caused two rebalances.`,
      remedies: [{ kind: 'use-static-membership' }, { kind: 'rebalance-incrementally' }],
      shownBy: tellingSigns(leaves),
    }
  );
};

function sharingEvidence({ signsOf, causedBy }: Facts): [Sign[], string] | undefined {
  const foreign = signsOf('foreign-member');
  if (foreign.length > 0) return [foreign, 'members do not agree on their topics or their strategy'];
  const lastPerMember = new Map(signsOf('subscribed').map((sign) => [`${sign.file} ${sign.member}`, sign]));
  const [first, ...others] = lastPerMember.values();
  const topics = new Set(first?.detail?.split(/, */));
  const stranger = others.find(({ detail = '' }) => !detail.split(/, */).some((topic) => topics.has(topic)));
  if (stranger) return [[first, stranger], `one member reads ${first.detail} and another reads ${stranger.detail}`];
  const failures = signsOf('commit-failed');
  if (failures.length === 0 || causedBy('poll-timeout', 'session-timeout').length > 0) return undefined;
  const doubt =
    'commits failed with no sign of a slow poll or a lost session, as when a consumer that assigns partitions by hand commits under this id';
  return [[...signsOf('assigned-by-hand').slice(0, 1), ...failures], doubt];
}

const sharedGroupId: Rule = (facts) => {
  const [shownBy, what] = sharingEvidence(facts) ?? [];
  return (
    shownBy && {
      code: 'shared-group-id',
      severity: 'warning',
      message: `${facts.where}, ${what}. Two applications may be sharing the group id.`,
      remedies: [
        act(
          'Give each application a group.id of its own. Run inspect on the live group to see who is in it. If there is only one, the log may have missed a poll timeout: check max.poll.interval.ms.',
        ),
      ],
      shownBy,
    }
  );
};

const sharedInstanceId: Rule = ({ where, signsOf }) =>
  signsOf('instance-fenced').length > 0 && {
    code: 'shared-instance-id',
    severity: 'error',
    message: `${where}, two running members have the same group.instance.id, and the newer one throws the older one out.`,
    remedies: [act('Give each a group.instance.id of its own, such as its pod name.')],
    shownBy: signsOf('instance-fenced'),
  };

const RULES = [slowBatches, missedHeartbeats, crashLoop, sharedGroupId, sharedInstanceId, rollingDeploy];
