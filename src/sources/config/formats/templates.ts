// A template's parameter becomes a placeholder with a default, so that it is read as any other is.

import type { Origin } from '../../../diagnose/settings/consumer-config.ts';
import { unlessRefused } from '../../unless-refused.ts';
import { entriesOf, nearby } from '../nearby.ts';
import type { Neighbours } from '../neighbours.ts';
import { defaultOf, type Entry, entryOf, givenIn, type Unit } from '../unit.ts';

type Parameter = { name: string; value: string | undefined; origin: Origin };

const MOST_DEPTH = 50;
/** An action that is all of a value. */
const HELM_ACTION = /(?<=[:=] {0,20}["']?)\{\{-?([^{}\n]{1,300}?)-?\}\}(?=["']?[ \t]*(#.*)?$)/gm;
const OPENSHIFT_PARAMETER = /\$\{\{(\w+)\}\}|\$\{(\w+)\}/g;
/** Helm's functions that leave a value as it is. */
const KEEPS_VALUE = /\b(quote|squote|int|int64|toString|toJson|trim)\b|\brequired +"[^"]*"|[|()]/g;

type Chart = Map<string, Entry & { file: string }>;

function chartOf(file: string, neighbours: Neighbours | undefined): Chart | undefined {
  const depth = file.split(/[\\/]/).reverse().indexOf('templates');
  const values = depth > 0 ? nearby(file, `${'../'.repeat(depth)}values.yaml`, neighbours) : undefined;
  return values && new Map(entriesOf(values).map((entry) => [entry.written, entry]));
}

const isEmpty = ({ value = '?' }: Entry): boolean => /^(0|false|)$/.test(value);

/** Blanks the branches that the chart's values rule out. Any other condition keeps all of its branches. */
function withoutDeadBranches(text: string, chart: Chart): string {
  const set = [...chart.values()].flatMap((entry) =>
    isEmpty(entry) ? [] : entry.written.split('.').map((_, at, all) => all.slice(0, at + 1).join('.')),
  );
  const [truthy, open] = [new Set(set), [] as { holds: boolean | undefined; hasHeld: boolean }[]];
  const holds = (condition: string): boolean | undefined => {
    const [, not, path] = condition.match(/^(not )?\$?\.Values\.([\w.]+)$/) ?? [];
    return path === undefined ? undefined : truthy.has(path) !== Boolean(not);
  };
  const lines = text.split('\n').map((line) => {
    const wasDead = open.some((each) => each.holds === false);
    for (const [, word, rest] of line.matchAll(/\{\{-? *(if|with|range|define|else|end)\b([^{}]*?)-?\}\}/g)) {
      const last = word === 'else' || word === 'end' ? open.pop() : undefined;
      const condition = rest.trim().replace(/^if /, '');
      const hasHeld = Boolean(last?.hasHeld || last?.holds);
      if (word !== 'end' && open.length < MOST_DEPTH) open.push({ hasHeld, holds: hasHeld ? false : holds(condition) });
    }
    return wasDead ? '' : line;
  });
  return lines.join('\n');
}

function helmParameters(values: Chart | undefined): (action: string) => Parameter | undefined {
  return (action) => {
    const [name, path] = action.match(/\.Values\.([\w.]+)/) ?? [];
    const rest = name && action.replace(/\$?\.Values\.[\w.]+/, '').replace(KEEPS_VALUE, '');
    const [isPlain, fallback] = rest?.match(/^ *(?:default +"?([\w.,-]+)"? *)?$/) ?? [];
    if (!name || isPlain === undefined) return undefined;
    const given = values?.get(path);
    // Helm's `default` replaces every empty value.
    return given && !(fallback && isEmpty(given))
      ? { name, value: given.value, origin: givenIn(name, { file: given.file, line: given.line }, true) }
      : { name, value: fallback, origin: defaultOf(name) };
  };
}

function openShiftParameters(text: string, file: string): (name: string) => Parameter | undefined {
  const entries = new Map(entriesOf({ file, text }).map((entry) => [entry.name, entry]));
  const values = new Map(
    [...entries].flatMap(([path, { value }]) =>
      /^parameters\.\d+\.name$/.test(path) ? [[value, entries.get(path.replace(/name$/, 'value'))] as const] : [],
    ),
  );
  return (name) => {
    const given = values.get(name);
    return given && { name, value: given.value, origin: defaultOf(name, { file, line: given.line }) };
  };
}

/** Branches and loops can make a sound template no YAML. Each setting that it names is then reported as not read. */
function readOrSkim(text: string, file: string, read: (filled: string) => Unit[]): Unit[] {
  const units = unlessRefused(() => read(text), undefined);
  if (units) return units;
  const entries = text.split('\n').flatMap((line, at) => {
    const name = line.match(/^[ \t-]*(?:name: *["']?)?([\w.-]+)/)?.[1];
    return name ? entryOf(name, undefined, at + 1) : [];
  });
  return [{ file, entries, role: 'unknown' }];
}

/** Reads a Helm or OpenShift template with its parameters filled in, and any other text as it is. */
export function withParameters(
  text: string,
  file: string,
  neighbours: Neighbours | undefined,
  read: (filled: string) => Unit[],
): Unit[] {
  const isOpenShift = /^kind: *["']?Template\b/m.test(text);
  if (!isOpenShift && !text.includes('.Values.')) return read(text);
  const chart = isOpenShift ? undefined : chartOf(file, neighbours);
  const parameterOf = isOpenShift ? openShiftParameters(text, file) : helmParameters(chart);
  const origins = new Map<string | undefined, Origin>();
  const filled = (chart ? withoutDeadBranches(text, chart) : text).replace(
    isOpenShift ? OPENSHIFT_PARAMETER : HELM_ACTION,
    (all, first, second) => {
      const { name = '', value = '', origin } = parameterOf(first ?? second) ?? {};
      if (!origin || !/^\w[\w.,-]*$/.test(value)) return all;
      origins.set(defaultOf(name).text, origin);
      return `\${${name}:${value}}`;
    },
  );
  return (isOpenShift ? read(filled) : readOrSkim(filled, file, read)).map((unit) => ({
    ...unit,
    entries: unit.entries.map((entry) => ({ ...entry, origin: origins.get(entry.origin?.text) ?? entry.origin })),
  }));
}
