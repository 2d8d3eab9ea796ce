import { advise } from '../../advice/advise.ts';
import { about, type Evidence, type Finding, gravestFirst, type Problem } from '../../advice/finding.ts';
import { act, askFor } from '../../advice/remedy.ts';
import { groupBy } from '../../algorithms/group-by.ts';
import type { Cause, DatedRebalance } from '../../group/rebalance.ts';
import type { Client } from '../../profiles/profile.ts';
import { compareNames, count, listSome, plural } from '../../text/words.ts';
import { type BugFacts, type ClientVersion, knownBugsIn } from '../settings/known-bugs.ts';
import { corroborated, successesIn } from './corroborate.ts';
import { findRebalances } from './find-rebalances.ts';
import { adviseOnLogged, type LogProblem, problemsInLogs } from './findings.ts';
import { linesNotUnderstood } from './lines-not-understood.ts';
import { evidenceOf, type LogEvent, sameMember, since, stableName } from './log-event.ts';
import { type LogEventStore, MOST_EVENTS } from './log-event-store.ts';
import { causeEvent, type LoggedRebalance, statedReason } from './logged-rebalance.ts';
import type { GroupLog, RuleInput } from './rules/rule.ts';

export interface ExplainedRebalance extends DatedRebalance {
  /** The known phrases of the reason that the broker gave. */
  reason: string | null;
  /** False where the log names no time zone, so that `at` is the time as the log has it. */
  hasZone: boolean;
  /** Members that only saw it. */
  witnesses: string[];
  evidence: Evidence[];
}

export interface CauseCount {
  group: string | null;
  cause: Cause;
  /** Without the random part of its id, so that restarts count together. */
  member: string | null;
  count: number;
}

export interface Explanation {
  rebalances: ExplainedRebalance[];
  findings: Finding[];
  counts: CauseCount[];
  lines: number;
}

const MOST_EVIDENCE = 5;

function toRebalance(group: string | undefined, rebalance: LoggedRebalance, hasZone: boolean): ExplainedRebalance {
  const { atMs, endMs, cause, member, events } = rebalance;
  const others = events.filter(
    (event) => (event.kind === 'saw' || event.kind === 'joined') && !sameMember(event.member, member),
  );
  return {
    group: group ?? null,
    at: atMs === undefined ? null : new Date(atMs).toISOString(),
    hasZone,
    cause,
    member: member ?? null,
    durationMs: atMs === undefined || endMs === undefined ? null : endMs - atMs,
    reason: statedReason(rebalance) ?? null,
    witnesses: [...new Set(others.flatMap((event) => (event.member ? [stableName(event.member)] : [])))],
    evidence: [...new Set([causeEvent(rebalance), ...events.slice(0, MOST_EVIDENCE)])]
      .slice(0, MOST_EVIDENCE)
      .map(evidenceOf),
  };
}

/** Every member that left counts, though several can leave in one rebalance. */
function countCauses(groups: Pick<RuleInput, 'group' | 'rebalances'>[]): CauseCount[] {
  const counts = new Map<string, CauseCount>();
  for (const { group = null, rebalances } of groups) {
    const causes = rebalances.flatMap((rebalance) => {
      const own = rebalance.departures.find(({ cause }) => cause === rebalance.cause);
      return [rebalance, ...rebalance.departures.filter((each) => each !== own && each.cause !== 'unknown')];
    });
    for (const { cause, member } of causes) {
      const name = member ? stableName(member) : null;
      const key = `${group}\n${cause}\n${name}`;
      const entry = counts.get(key) ?? { group, cause, member: name, count: 0 };
      entry.count++;
      counts.set(key, entry);
    }
  }
  return [...counts.values()].sort((left, right) => right.count - left.count);
}

function cutShort(omitted: number): Problem {
  return {
    code: 'logs-cut-short',
    subject: about('input'),
    severity: 'warning',
    message: `The logs have ${count(MOST_EVENTS + omitted)} lines about rebalances. Only the newest ${count(MOST_EVENTS)} are explained.`,
    remedies: [askFor('fewer-lines', 'Pick one group with --group, or give fewer files at a time.')],
  };
}

function nothingRelevant({ only, otherGroups }: LogEventStore, lines: number): Problem {
  const ofGroup = only === undefined ? '' : ` of group ${only}`;
  const others = otherGroups.size > 0 ? ` Some are about ${listSome([...otherGroups], 5)}.` : '';
  return {
    code: 'nothing-relevant',
    subject: about('input'),
    severity: 'info',
    message: `None of ${plural(lines, 'line')} is known to be about a rebalance${ofGroup}, which does not prove that there was none.${others}`,
    remedies: [
      act(
        "Give the log of the broker that coordinates the group, or its members' logs. Those of Java, KafkaJS, kafka-python and franz-go are read at level INFO, and those of Sarama and kafka-go once they have a logger. librdkafka and its wrappers log rebalances only with debug=cgrp.",
      ),
    ],
  };
}

/** What a group's lines show of its members' clients. */
export function clientFactsIn(groupLogs: GroupLog[]): Pick<BugFacts, 'versions' | 'memberIds' | 'strategy'> {
  const events = groupLogs.flatMap((log) => log.events);
  return {
    versions: groupLogs.flatMap(({ versions }) => versions),
    memberIds: [...new Set(events.flatMap(({ member }) => member ?? []))],
    strategy: events.findLast(({ kind, detail }) => kind === 'joined' && detail)?.detail,
  };
}

export interface LogAnalysis {
  groupLogs: GroupLog[];
  rebalances: ExplainedRebalance[];
  problems: LogProblem[];
  /** What was not read, or not found. */
  doubts: Problem[];
}

export function analyseLogs(store: LogEventStore, lines: number): LogAnalysis {
  const byGroup = store.byGroup();
  const all = [...byGroup.values()].flat();
  const [anyWorksAfter, withEvents] = [successesIn(all), new Set(all.map(({ file }) => file))];
  const groups = [...byGroup].map(([group, events]) => {
    const rebalances = findRebalances(corroborated(events));
    const departures = rebalances
      .flatMap((rebalance) => rebalance.departures)
      .sort((left, right) => since(right, left));
    const where = group === undefined ? 'In these logs' : `In group ${group}`;
    const files = [...new Set(events.map(({ file }) => file))];
    // A broker logs its own version too, so one counts only in a file that has lines of that client.
    const versions = files.flatMap((file): ClientVersion | [] => {
      const found = store.versions.get(file);
      return found && events.some((event) => event.file === file && event.client === found.client) ? found : [];
    });
    const hasUnknownLines = [...store.notUnderstood.keys()].some(
      (file) => files.includes(file) || !withEvents.has(file),
    );
    const worksAfter = successesIn(events);
    const connectsAfter = (event: LogEvent): boolean => anyWorksAfter({ ...event, member: undefined });
    const hasZone = !files.some((file) => store.withoutZone.has(file));
    return {
      group,
      where,
      events,
      rebalances,
      departures,
      versions,
      hasUnknownLines,
      hasZone,
      worksAfter,
      connectsAfter,
      ends: store.ends,
    };
  });
  const explained = groups.flatMap(({ group, rebalances, hasZone }) =>
    rebalances.map((rebalance) => toRebalance(group, rebalance, hasZone)),
  );
  explained.sort((left, right) => (left.at && right.at ? compareNames(left.at, right.at) : 0));
  const problems = problemsInLogs(groups);
  const isExplained = problems.some(({ problem }) => problem.severity !== 'info');
  const doubts = linesNotUnderstood(store, isExplained);
  if (store.omitted > 0) doubts.push(cutShort(store.omitted));
  else if (explained.length + problems.length === 0) doubts.push(nothingRelevant(store, lines));
  return { groupLogs: groups, rebalances: explained, problems, doubts };
}

export function explainLogs(store: LogEventStore, lines: number, client?: Client): Explanation {
  const { groupLogs, rebalances, problems, doubts } = analyseLogs(store, lines);
  const byGroup = groupBy(
    problems.flatMap(({ groups, problem }) => groups.map((group) => ({ group, problem }))),
    ({ group }) => group,
  );
  const bugs = groupLogs.flatMap((log) => {
    const own = byGroup.get(log.group)?.map(({ problem }) => problem) ?? [];
    return knownBugsIn({ ...clientFactsIn([log]), group: log.group, problems: own });
  });
  const findings = [
    ...doubts.map((doubt) => advise(doubt, [])),
    ...problems.map((each) => adviseOnLogged(each, client)),
    ...bugs.map((bug) => advise(bug, [])),
  ];
  return { rebalances, findings: gravestFirst(findings), counts: countCauses(groupLogs), lines };
}
