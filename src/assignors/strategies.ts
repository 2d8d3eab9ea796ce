import { KafkaRebalanceError } from '../text/error.ts';
import { didYouMean } from '../text/suggest.ts';
import { quote, quoteName } from '../text/words.ts';
import type { Assignor } from './assignor.ts';
import { assignRandom } from './random.ts';
import { assignRange } from './range.ts';
import { assignRoundRobin } from './round-robin.ts';
import { withholdHandovers } from './sticky/cooperative.ts';
import { assignSticky } from './sticky/sticky.ts';

export const range: Assignor = { name: 'range', cooperative: false, usesClaims: false, solve: assignRange };
export const roundRobin: Assignor = {
  name: 'roundrobin',
  cooperative: false,
  usesClaims: false,
  solve: assignRoundRobin,
};
export const sticky: Assignor = {
  name: 'sticky',
  cooperative: false,
  usesClaims: true,
  solve: (group, _seed, note) => assignSticky(group, note),
};
export const cooperativeSticky: Assignor = {
  name: 'cooperative-sticky',
  cooperative: true,
  usesClaims: true,
  solve: (group, _seed, note) => withholdHandovers(group.claims, assignSticky(group, note)),
};
export const random: Assignor = { name: 'random', cooperative: false, usesClaims: false, solve: assignRandom };

export const BUILT_IN: readonly Assignor[] = [range, roundRobin, sticky, cooperativeSticky, random];

/** A built-in strategy's name, or an assignor. */
export type Strategy = string | Assignor;

function plainName(name: string): string {
  return name
    .toLowerCase()
    .replace(/[-_\s]/g, '')
    .replace(/^org\.apache\.kafka\.clients\.consumer\./, '')
    .replace(/assignor$/, '');
}

/** Matches in any letter case, with or without hyphens, and Java's class names. */
export function findBuiltIn(name: string): Assignor | undefined {
  return BUILT_IN.find((assignor) => plainName(assignor.name) === plainName(name));
}

export function resolveStrategy(strategy: Strategy): Assignor {
  const assignor = typeof strategy === 'string' ? findBuiltIn(strategy) : strategy;
  if (typeof assignor?.solve === 'function') return assignor;
  const names = BUILT_IN.map(({ name }) => name);
  const hint =
    typeof strategy === 'string'
      ? didYouMean(strategy, names, `Use one of ${names.join(', ')}.`)
      : 'Pass a name, or the result of defineAssignor.';
  throw new KafkaRebalanceError(
    'UNKNOWN_STRATEGY',
    `unknown strategy ${typeof strategy === 'string' ? quoteName(strategy) : quote(strategy)}. ${hint}`,
  );
}
