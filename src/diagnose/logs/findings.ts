import { advise } from '../../advice/advise.ts';
import { hasTrait } from '../../advice/codes.ts';
import { about, type Finding, type Problem } from '../../advice/finding.ts';
import { COMMON_PROFILES, profileOf } from '../../profiles/clients.ts';
import { frameworkOf, JAVA_IN_SPRING } from '../../profiles/java-frameworks.ts';
import type { Client, Profile } from '../../profiles/profile.ts';
import { recogniseClient } from '../../profiles/recognise.ts';
import { unreadSettings } from '../../profiles/settings.ts';
import { evidenceOf, type LogEvent, stableName } from './log-event.ts';
import type { LoggedDeparture } from './logged-rebalance.ts';
import { commonCause, coordinatorTrouble } from './rules/cluster.ts';
import { brokerUnreachable, joinOutlastsTimeout } from './rules/connection.ts';
import { endlessCalls, endlessJoins, onlyHandshake, withoutVerdict } from './rules/frequency.ts';
import { sharedGroupId, sharedInstanceId, strategyMismatch } from './rules/identity.ts';
import { memberResults } from './rules/members.ts';
import { pausedProcess } from './rules/pauses.ts';
import { deadLetters, waitingKeys } from './rules/processing.ts';
import { emptyAssignment, failingRecord, offsetReset, skippedRecords, unacknowledged } from './rules/records.ts';
import { offsetsTopicFails, refusals } from './rules/refusals.ts';
import type { GroupLog, RuleInput, RuleResult } from './rules/rule.ts';
import { newConsumers, restarts } from './rules/starts.ts';
import { consumerStopped, heldUp } from './rules/stuck.ts';
import { removedWorkers } from './rules/workers.ts';

const MOST_EVIDENCE = 4;

/** The more exact come first, since a departure that one rule explains is not offered to the next. */
const CLUSTER_RULES = [offsetsTopicFails, pausedProcess, coordinatorTrouble, commonCause];
const OF_ANY_MEMBER = [strategyMismatch, sharedInstanceId, refusals];
const OF_WORKERS = [...OF_ANY_MEMBER, consumerStopped, brokerUnreachable, removedWorkers, memberResults];
const OF_CONSUMERS = [
  ...OF_ANY_MEMBER,
  failingRecord,
  skippedRecords,
  waitingKeys,
  deadLetters,
  offsetReset,
  unacknowledged,
  consumerStopped,
  joinOutlastsTimeout,
  brokerUnreachable,
  newConsumers,
  restarts,
  memberResults,
  heldUp,
  sharedGroupId,
];

/** Only Java gives the broker this reason. */
const clientOf = ({ client, member, detail }: LogEvent): Client | undefined =>
  client ??
  (detail?.includes('poll timeout has expired') ? 'java' : recogniseClient([{ id: stableName(member ?? '') }]));

/** The clients that wrote these lines. Any line of the group can show the plug-in, or the framework around Java. */
function profilesOf(events: LogEvent[], logs: GroupLog[]): Profile[] {
  const all = logs.flatMap((log) => log.events);
  const hasPlugin = all.some(({ trait }) => trait === 'from-plugin');
  const byId = [...new Set(all.map(({ member }) => member ?? ''))].map(frameworkOf).find(Boolean);
  const framework = byId ?? (all.some(({ trait }) => trait === 'from-spring') ? JAVA_IN_SPRING : undefined);
  const profiles = events.flatMap((event) => clientOf(event) ?? []).map((client) => profileOf(client));
  return [...new Set(profiles)].map(
    (profile) => (profile.mayBeFramework && framework) || (hasPlugin && profile.withPlugin) || profile,
  );
}

/** `chosen` is the client as the user gave it. */
export function adviseOnLogged({ problem, profiles }: LogProblem, chosen: Client | undefined): Finding {
  const named = chosen && (profiles.find(({ name }) => name === chosen) ?? profileOf(chosen));
  return advise(problem, (named ? [named] : profiles.length > 0 ? profiles : COMMON_PROFILES).map(unreadSettings));
}

export interface LogProblem {
  problem: Problem;
  groups: (string | undefined)[];
  departures: LoggedDeparture[];
  /** The lines that it rests on. */
  events: LogEvent[];
  /** The clients that it is about. */
  profiles: Profile[];
}

export function problemsInLogs(groups: GroupLog[]): LogProblem[] {
  const explained = new Set<LoggedDeparture>();
  const accounted = new Set<LogEvent>();
  const groupLogs = groups.map((group) => ({ ...group, explained, accounted }));
  const troubled = new Set<RuleInput>();
  const problems: LogProblem[] = [];
  const tell = (found: RuleResult | false | undefined, hit: RuleInput[]): void => {
    if (!found) return;
    const { shownBy, explains = [], accountsFor = [], ...problem } = found;
    for (const event of accountsFor) accounted.add(event);
    for (const departure of explains) explained.add(departure);
    if (problem.severity !== 'info' || !hasTrait(problem, 'passes')) for (const log of hit) troubled.add(log);

    const events = [...shownBy, ...explains.flatMap((departure) => departure.events)];
    const subject = about('group', hit.length === 1 ? hit[0].group : null);
    const evidence = [...new Set(shownBy)].slice(0, MOST_EVIDENCE).map(evidenceOf);

    problems.push({
      problem: { ...problem, subject, evidence },
      groups: hit.map(({ group }) => group),
      departures: explains,
      events,
      profiles: profilesOf(events, hit),
    });
  };
  for (const rule of CLUSTER_RULES) {
    const result = rule(groupLogs);
    if (!result) continue;
    const { groupLogs: hit, ...found } = result;
    tell(found, hit);
  }
  for (const log of groupLogs) {
    const rules = log.events.some(({ role }) => role === 'worker') ? OF_WORKERS : OF_CONSUMERS;
    for (const rule of rules) for (const found of [rule(log)].flat()) tell(found, [log]);
    if (troubled.has(log)) continue;
    // These are what any other trouble leaves behind, so they are told only where none was found.
    tell(emptyAssignment(log) || endlessCalls(log) || endlessJoins(log) || withoutVerdict(log) || onlyHandshake(log), [
      log,
    ]);
  }
  return problems;
}
