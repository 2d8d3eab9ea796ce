import type { FindingCode } from '../../advice/codes.ts';
import { about, type Evidence, type Problem } from '../../advice/finding.ts';
import { act } from '../../advice/remedy.ts';
import { profileOf } from '../../profiles/clients.ts';
import { STRATEGY } from '../../profiles/keys.ts';
import { bugsOf, type Condition, type Symptom } from '../../profiles/known-bugs.ts';
import type { Client } from '../../profiles/profile.ts';
import { isCooperative, type Settings, usesNewProtocol } from '../../profiles/settings.ts';

export interface ClientVersion {
  client: Client;
  version: string;
  /** The line that gives it, unless a client id does. */
  at?: Evidence;
}

export interface BugFacts {
  group: string | null | undefined;
  versions: ClientVersion[];
  memberIds: string[];
  /** The strategy that the group was seen to use. */
  strategy: string | undefined;
  settings?: Settings | undefined;
  problems: Pick<Problem, 'code' | 'severity'>[];
}

const SHOWN_BY: Record<Symptom, FindingCode[]> = {
  'lost-session': ['missed-heartbeats', 'missed-heartbeats-loop'],
  'poll-timeout': ['slow-batch', 'slow-batch-loop'],
  stuck: ['held-up-rebalance', 'never-rejoined'],
  storm: ['rebalance-storm'],
  stopped: ['consumer-stopped'],
};

function holds(condition: Condition, { strategy, settings }: BugFacts): boolean {
  const isNew = settings !== undefined && usesNewProtocol(settings);
  if (condition === 'new-protocol' || isNew) return condition === 'new-protocol' && isNew;
  const inForce = strategy ?? (settings?.unknown.has(STRATEGY) ? undefined : settings?.values[STRATEGY][0]);
  if (inForce === undefined) return false;
  if (condition === 'sticky') return /sticky/i.test(inForce);
  if (condition === 'cooperative') return isCooperative(inForce);
  return (
    !isCooperative(inForce) &&
    Boolean(settings?.values['enable.auto.commit'] && !settings.unknown.has('enable.auto.commit'))
  );
}

/** kafka-python's default client id has its version. */
const versionInId = (id: string): ClientVersion[] =>
  [...id.matchAll(/^kafka-python-(\d+\.\d+\.\d+)/g)].map(([, version]) => ({ client: 'kafka-python', version }));

/** The published bugs of the members' versions that fit their settings or their symptoms. */
export function knownBugsIn(facts: BugFacts): Problem[] {
  const all = [...facts.versions, ...facts.memberIds.flatMap(versionInId)];
  const versions = new Map(all.map((each) => [`${each.client} ${each.version}`, each])).values();
  const codes = new Set(facts.problems.flatMap(({ code, severity }) => (severity === 'info' ? [] : code)));
  return [...versions].flatMap(({ client, version, at }) =>
    bugsOf(client, version).flatMap(({ what, source, fixed, needs, symptoms }): Problem | [] => {
      const isShown = symptoms.some((symptom) => SHOWN_BY[symptom].some((code) => codes.has(code)));
      if (needs ? !holds(needs, facts) : !isShown) return [];
      const fit = isShown
        ? 'That fits what the group shows, but does not prove that it is the cause.'
        : 'The settings make it possible, but nothing here shows that it has happened.';
      return {
        code: 'known-bug',
        severity: isShown ? 'warning' : 'info',
        subject: about('group', facts.group),
        message: `The client is ${profileOf(client).title} ${version}, which has a published bug: ${what}. ${fit} See ${source}`,
        remedies: [act(`Upgrade the client to ${fixed} or newer.`)],
        ...(at && { evidence: [at] }),
      };
    }),
  );
}
