import { about, type Evidence, type Finding, gravestFirst } from '../../advice/finding.ts';
import { advise } from '../../advice/offer.ts';
import { act } from '../../advice/remedy.ts';
import type { Cause, DatedRebalance } from '../../group/rebalance.ts';
import { count, plural } from '../../text/words.ts';
import { type Episode, findEpisodes, sameMember } from './episodes.ts';
import { findPatterns } from './known-patterns.ts';
import { evidenceOf, stableName } from './sign.ts';
import { MOST_SIGNS, type SignStore } from './sign-store.ts';

export interface ExplainedRebalance extends DatedRebalance {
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

function toRebalance(group: string | undefined, { atMs, endMs, cause, member, signs }: Episode): ExplainedRebalance {
  const others = signs.filter(
    (sign) => (sign.kind === 'saw' || sign.kind === 'joined') && !sameMember(sign.member, member),
  );
  return {
    group: group ?? null,
    at: atMs === undefined ? null : new Date(atMs).toISOString(),
    cause,
    member: member ?? null,
    durationMs: atMs === undefined || endMs === undefined ? null : endMs - atMs,
    witnesses: [...new Set(others.flatMap((sign) => (sign.member ? [stableName(sign.member)] : [])))],
    evidence: signs.slice(0, MOST_EVIDENCE).map(evidenceOf),
  };
}

function countCauses(rebalances: ExplainedRebalance[]): CauseCount[] {
  const counts = new Map<string, CauseCount>();
  for (const { group, cause, member } of rebalances) {
    const name = member && stableName(member);
    const key = `${group}\n${cause}\n${name}`;
    const entry = counts.get(key) ?? { group, cause, member: name, count: 0 };
    entry.count++;
    counts.set(key, entry);
  }
  return [...counts.values()].sort((left, right) => right.count - left.count);
}

export function explainSigns(store: SignStore, lines: number): Explanation {
  const groups = [...store.byGroup()].map(([group, signs]) => ({ group, signs, episodes: findEpisodes(signs) }));
  const rebalances = groups.flatMap(({ group, episodes }) => episodes.map((episode) => toRebalance(group, episode)));
  rebalances.sort((left, right) => Date.parse(left.at ?? '') - Date.parse(right.at ?? '') || 0);
  const findings = groups.flatMap(({ group, episodes, signs }) => findPatterns(group, episodes, signs));
  if (store.omitted > 0) {
    findings.push(
      advise(
        {
          code: 'logs-cut-short',
          subject: about('input'),
          severity: 'warning',
          message: `The logs have ${count(MOST_SIGNS + store.omitted)} lines about rebalances. Only the last ${count(MOST_SIGNS)} are explained.`,
          remedies: [act('Pick one group with --group, or give fewer files at a time.')],
        },
        [],
      ),
    );
  }
  if (rebalances.length === 0 && findings.length === 0) {
    findings.push(
      advise(
        {
          code: 'nothing-relevant',
          subject: about('input'),
          severity: 'info',
          message: `Nothing in ${plural(lines, 'line')} is about a rebalance.`,
          remedies: [
            act("Give the log of the broker that coordinates the group, or the consumers' logs at level INFO."),
          ],
        },
        [],
      ),
    );
  }
  return { rebalances, findings: gravestFirst(findings), counts: countCauses(rebalances), lines };
}
