import { about, type Evidence, type Finding, gravestFirst, type Problem } from '../../advice/finding.ts';
import { adviseWriters } from '../../advice/log-only.ts';
import { advise } from '../../advice/offer.ts';
import { act } from '../../advice/remedy.ts';
import type { Cause, DatedRebalance } from '../../group/rebalance.ts';
import { count, listSome, plural } from '../../text/words.ts';
import { type Episode, tellingSign } from './episode.ts';
import { findEpisodes } from './episodes.ts';
import { type LogProblem, problemsInLogs } from './findings.ts';
import { statedReason } from './rules/frequency.ts';
import type { Story } from './rules/rule.ts';
import { evidenceOf, sameMember, since, stableName } from './sign.ts';
import { MOST_SIGNS, type SignStore } from './sign-store.ts';

export interface ExplainedRebalance extends DatedRebalance {
  /** The known phrases of the reason that the broker gave. */
  reason: string | null;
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

function toRebalance(group: string | undefined, episode: Episode): ExplainedRebalance {
  const { atMs, endMs, cause, member, signs } = episode;
  const others = signs.filter(
    (sign) => (sign.kind === 'saw' || sign.kind === 'joined') && !sameMember(sign.member, member),
  );
  return {
    group: group ?? null,
    at: atMs === undefined ? null : new Date(atMs).toISOString(),
    cause,
    member: member ?? null,
    durationMs: atMs === undefined || endMs === undefined ? null : endMs - atMs,
    reason: statedReason(episode) ?? null,
    witnesses: [...new Set(others.flatMap((sign) => (sign.member ? [stableName(sign.member)] : [])))],
    evidence: [...new Set([tellingSign(episode), ...signs.slice(0, MOST_EVIDENCE)])]
      .slice(0, MOST_EVIDENCE)
      .map(evidenceOf),
  };
}

/** Every member that went counts, though several can go in one rebalance. */
function countCauses(groups: Pick<Story, 'group' | 'episodes'>[]): CauseCount[] {
  const counts = new Map<string, CauseCount>();
  for (const { group = null, episodes } of groups) {
    const causes = episodes.flatMap((episode) => {
      const own = episode.departures.find(({ cause }) => cause === episode.cause);
      return [episode, ...episode.departures.filter((each) => each !== own && each.cause !== 'unknown')];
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
    message: `The logs have ${count(MOST_SIGNS + omitted)} lines about rebalances. Only the newest ${count(MOST_SIGNS)} are explained.`,
    remedies: [act('Pick one group with --group, or give fewer files at a time.')],
  };
}

function nothingRelevant({ only, otherGroups }: SignStore, lines: number): Problem {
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

export interface LogAnalysis {
  stories: Omit<Story, 'explained'>[];
  rebalances: ExplainedRebalance[];
  problems: LogProblem[];
  /** What was not read, or not found. */
  doubts: Problem[];
}

export function analyseLogs(store: SignStore, lines: number): LogAnalysis {
  const groups = [...store.byGroup()].map(([group, signs]) => {
    const episodes = findEpisodes(signs);
    const departures = episodes.flatMap((episode) => episode.departures).sort((left, right) => since(right, left));
    const where = group === undefined ? 'In these logs' : `In group ${group}`;
    return { group, where, signs, episodes, departures, ends: store.ends };
  });
  const rebalances = groups.flatMap(({ group, episodes }) => episodes.map((episode) => toRebalance(group, episode)));
  rebalances.sort((left, right) => Date.parse(left.at ?? '') - Date.parse(right.at ?? '') || 0);
  const problems = problemsInLogs(groups);
  const doubts =
    store.omitted > 0
      ? [cutShort(store.omitted)]
      : rebalances.length + problems.length === 0
        ? [nothingRelevant(store, lines)]
        : [];
  return { stories: groups, rebalances, problems, doubts };
}

export function explainSigns(store: SignStore, lines: number): Explanation {
  const { stories, rebalances, problems, doubts } = analyseLogs(store, lines);
  const findings = [
    ...doubts.map((doubt) => advise(doubt, [])),
    ...problems.map(({ problem, writers, hasPlugin }) => adviseWriters(problem, writers, hasPlugin)),
  ];
  return { rebalances, findings: gravestFirst(findings), counts: countCauses(stories), lines };
}
