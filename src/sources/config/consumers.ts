import { about, type Problem } from '../../advice/finding.ts';
import { act } from '../../advice/remedy.ts';
import { groupBy } from '../../algorithms/group-by.ts';
import type { ConsumerConfig } from '../../diagnose/settings/consumer-config.ts';
import type { Client } from '../../profiles/profile.ts';
import { isBrokerKey } from '../../profiles/settings.ts';
import { checkLimit } from '../../text/error.ts';
import { plainName } from '../../text/words.ts';
import { CONNECT_WORKER, CONNECTOR } from './dialects/connect.ts';
import { type Dialect, SHARED } from './dialects/dialect.ts';
import { DIALECTS } from './dialects/dialects.ts';
import { PLAIN } from './dialects/plain.ts';
import { SPRING } from './dialects/spring.ts';
import { type PlacedEntry, withValue } from './interpret.ts';
import { BASE, type Layers, type Sorted, sortEntries } from './sort-entries.ts';
import { toConsumer } from './to-consumer.ts';
import type { Unit } from './unit.ts';

const MOST_CONSUMERS = 20_000;

/** A scope and those that it stands under, from the outermost in. */
function lineage(scope: string): string[] {
  const parts = scope.split('.');
  return [...new Set([SHARED, ...parts.map((_, at) => parts.slice(0, at + 1).join('.'))])];
}

function winnersOf({ byDialect }: Sorted, dialect: Dialect): PlacedEntry[] {
  return [...(byDialect.get(dialect)?.get(BASE)?.values() ?? [])].flatMap(({ winners }) => [...winners.values()]);
}

/**
 * Every consumer in these units, and what belongs to none. A broker's or a Connect worker's settings reach the others of
 * its service. Those of a file without a service reach all.
 */
export function findConsumers(
  units: Unit[],
  chosen?: Client,
  serviceOf?: ReadonlyMap<string, string | undefined>,
): { consumers: ConsumerConfig[]; problems: Problem[] } {
  const services = groupBy(units.map(sortEntries), ({ unit }) => serviceOf?.get(unit.file));
  const shared = services.get(undefined) ?? [];
  return {
    consumers: [...services.values()].flatMap((own) =>
      consumersIn(own, own === shared ? own : [...shared, ...own], chosen),
    ),
    problems: [...services.values()].flat().flatMap(unplacedIn),
  };
}

function consumersIn(own: Sorted[], all: Sorted[], chosen: Client | undefined): ConsumerConfig[] {
  const workers = all.filter(({ byDialect }) => byDialect.has(CONNECT_WORKER));
  const fromWorker = workers.length === 1 ? winnersOf(workers[0], CONNECT_WORKER) : [];
  const ofBroker = all
    .flatMap((each) => DIALECTS.flatMap((dialect) => winnersOf(each, dialect)))
    .filter(({ key = '' }) => isBrokerKey(key));
  const fromBroker = [...new Map(ofBroker.map((entry) => [entry.key, { ...entry, rank: -1 }])).values()];

  const consumers: ConsumerConfig[] = [];
  for (const sorted of own) {
    const { unit, byDialect } = sorted;
    if ((unit.code || unit.listenerAt) && byDialect.size === 0)
      byDialect.set(unit.listenerAt ? SPRING : PLAIN, new Map());
    for (const [dialect, layers] of byDialect) {
      const inherited = [...fromBroker, ...(dialect === CONNECTOR ? fromWorker : [])];
      for (const [profile, scope] of consumerScopes(layers, unit, chosen)) {
        checkLimit(consumers.length + 1, MOST_CONSUMERS, 'consumers');
        const stack = (profile === BASE ? underBase(layers, unit) : [BASE, profile]).flatMap((each) =>
          lineage(scope).flatMap((name) => layers.get(each)?.get(name) ?? []),
        );
        consumers.push(toConsumer(sorted, dialect, { profile, scope, stack, inherited }, chosen));
      }
    }
  }
  return consumers;
}

function unplacedIn({ unit, unplaced }: Sorted): Problem[] {
  return unplaced.map(({ written, value, key, line, file = unit.file }): Problem => {
    const name = plainName(written.replace(/^elsewhere\./, '').replace(/["':,]/g, ''));
    return {
      code: 'unplaced-key',
      severity: 'warning',
      subject: about('setting', name),
      message: `${name === '(…)' || name === '' ? 'This line' : withValue(name, value)} looks like Kafka's ${key}, but no framework that kafka-rebalance knows reads it there, so it is not known whether it reaches a consumer.`,
      remedies: [act("Write the settings that the client really gets under Kafka's own keys, and check those.")],
      evidence: [{ file, line }],
    };
  });
}

/** The profiles that make up the application as it runs. A layer can be for several, with commas between them. */
function underBase(layers: Layers, { activeProfiles = [] }: Unit): string[] {
  const names = [...layers.keys()];
  return [
    ...new Set([
      BASE,
      ...activeProfiles.flatMap((active) => names.filter((each) => each.split(/ *, */).includes(active))),
    ]),
  ];
}

/** A scope that others stand under is only their start. A profile is judged for each consumer that it touches. */
function* consumerScopes(
  layers: Layers,
  unit: Unit,
  chosen: Client | undefined,
): Generator<[profile: string, scope: string]> {
  const declaredIn = (profile: string): string[] =>
    [...(layers.get(profile) ?? [])].flatMap(([scope, layer]) => {
      const named = [...layer.winners.values()].some(({ key }) => key === 'groupId');
      return layer.declared || (named && chosen) ? scope : [];
    });
  const leaves = (scopes: string[]): string[] => {
    const inner = new Set(scopes.flatMap((scope) => lineage(scope).filter((each) => each !== scope)));
    return [...new Set(scopes)].filter((scope) => !inner.has(scope));
  };
  const running = underBase(layers, unit);
  const base = unit.code || unit.listenerAt ? [SHARED] : leaves(declaredIn(BASE));
  if (!unit.needsProfile) for (const scope of leaves([...base, ...running.flatMap(declaredIn)])) yield [BASE, scope];
  for (const [profile, scopes] of layers) {
    if (running.includes(profile) && !(unit.needsProfile && layers.size === 1)) continue;
    const touched = scopes.has(SHARED) || unit.needsProfile ? [...base, ...declaredIn(profile)] : declaredIn(profile);
    for (const scope of leaves(touched)) yield [profile, scope];
  }
}
