import { KafkaRebalanceError } from '../text/error.ts';
import { mustBe } from '../text/shape.ts';
import { didYouMean } from '../text/suggest.ts';
import { quote, quoteName } from '../text/words.ts';
import type { Assignor } from './assignor.ts';
import { assignLoadAware, DEFAULT_TOLERANCE } from './load-aware/load-aware.ts';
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
export const loadAware: Assignor = {
  name: 'load-aware',
  cooperative: true,
  usesClaims: true,
  tolerance: DEFAULT_TOLERANCE,
  solve(group, _seed, note) {
    return assignLoadAware(group, Number(this.tolerance), note);
  },
};
export const random: Assignor = { name: 'random', cooperative: false, usesClaims: false, solve: assignRandom };

export const BUILT_IN: readonly Assignor[] = [range, roundRobin, sticky, cooperativeSticky, loadAware, random];

export const usesTraffic = ({ tolerance }: Assignor): boolean => tolerance !== undefined;

/** A strategy that goes by counts has no use for a tolerance, and stays as it is. */
export function withTolerance(assignor: Assignor, tolerance: number | undefined): Assignor {
  if (tolerance === undefined) return assignor;
  if (!(typeof tolerance === 'number' && tolerance >= 0 && tolerance <= 1))
    throw mustBe('a fraction from 0 to 1, such as 0.1', tolerance, ['tolerance']);

  return usesTraffic(assignor) ? { ...assignor, tolerance } : assignor;
}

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
