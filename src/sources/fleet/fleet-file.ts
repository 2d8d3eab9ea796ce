// Any text in a fleet file can come from the environment and be a secret, so no message repeats a value.

import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { parseDuration } from '../../text/duration.ts';
import { checkLimit, invalid, invalidAt, type KafkaRebalanceError, type Path } from '../../text/error.ts';
import { asList, asMapping, asName, checkKeys, isMapping, type Mapping, mustBe } from '../../text/shape.ts';
import { didYouMean } from '../../text/suggest.ts';
import { quoteName } from '../../text/words.ts';
import { parseServers } from '../live/servers.ts';
import { displayName, readText } from '../read-text.ts';
import { readYaml } from '../yaml.ts';
import { type ClusterAccess, type Fleet, FORMATS, type GroupEntry, type Labels, type Receiver } from './fleet.ts';

const EXAMPLE = "clusters: { prod: { bootstrapServers: 'HOST:9092' } }";
const MOST = { clusters: 100, groups: 10_000, notify: 1000 };
const VARIABLE = /\$\{([^}]*)\}?/g;
/** YAML ends such a value at its brace or comma, and then finds fault with the rest. */
const NEEDS_QUOTES = /^[^{]*\{.{0,500}: [^'"\s{]{0,500}(\$\{|:\d+, ?[\w.-]+:\d)/;
/** What Prometheus and Alertmanager accept as the name of a label. */
const LABEL_NAME = /^(?!__)[a-zA-Z_]\w*$/;
/** monitor or Prometheus gives these to each alert. */
const TAKEN_LABELS = ['alertname', 'cluster', 'code', 'group', 'instance', 'job', 'severity', 'status', 'topic'];

export async function readFleetFile(path: string): Promise<Fleet> {
  const parse = (value: unknown): Fleet => parseFleet(withEnvironment(value, []), dirname(path));
  const text = await readText(path);
  try {
    return readYaml(text, displayName(path), parse, `Add ${EXAMPLE}.`);
  } catch (error) {
    const { line = 0 } = error as KafkaRebalanceError;
    if (!NEEDS_QUOTES.test(text.split('\n')[line - 1] ?? '')) throw error;
    throw invalidAt(displayName(path), line, `inside { }, put quotes around a value that has a comma or \${env:NAME}.`);
  }
}

function withEnvironment(value: unknown, path: Path): unknown {
  if (Array.isArray(value)) return value.map((item, at) => withEnvironment(item, [...path, at]));
  if (isMapping(value))
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withEnvironment(item, [...path, key])]));
  if (typeof value !== 'string') return value;
  return value.replace(VARIABLE, (variable, inside: string) => {
    const [, name] = inside.match(/^env:([\w.-]+)$/i) ?? [];
    if (!name || !variable.endsWith('}'))
      throw invalid(`write a variable as '\${env:NAME}', with the quotes and without a default.`, path);
    const text = process.env[name]?.trim();
    if (!text) throw invalid(`the environment variable ${name} is not set, or is empty. Set it.`, path);
    return text;
  });
}

/** A mapping's values by their keys. A key that is absent, or has nothing after it, gives undefined. */
function fieldsOf(value: unknown, path: Path, keys: string[], example: string) {
  const mapping: Mapping = asMapping(value, path, example);
  checkKeys(mapping, keys, path);
  const required = <Value>(key: string, parse: (value: unknown, path: Path) => Value): Value =>
    parse(mapping[key], [...path, key]);
  const optional = <Value>(key: string, parse: (value: unknown, path: Path) => Value): Value | undefined =>
    mapping[key] == null ? undefined : required(key, parse);
  return { required, optional };
}

function parseFleet(value: unknown, folder: string): Fleet {
  const { required, optional } = fieldsOf(value, [], ['clusters', 'groups', 'notify', 'pageUrl'], EXAMPLE);
  const clusters = required('clusters', (all, path) => {
    const entries = Object.entries(asMapping(all, path, "{ prod: { bootstrapServers: 'HOST:9092' } }"));
    if (entries.length === 0) throw invalid(`clusters is empty. Add one, as in ${EXAMPLE}.`, path);
    checkLimit(entries.length, MOST.clusters, 'clusters', path);
    return entries.map(([name, each]) => parseCluster(name, each, [...path, name], folder));
  });
  const names = clusters.map(({ name }) => String(name));
  const listOf = <Item>(
    key: 'groups' | 'notify',
    example: string,
    parse: (value: unknown, path: Path) => Item,
  ): Item[] =>
    optional(key, (all, path) => {
      const items = asList(all, path, `[${example}]`);
      checkLimit(items.length, MOST[key], `entries in ${key}`, path);
      return items.map((each, at) => parse(each, [...path, at]));
    }) ?? [];
  return {
    clusters,
    groups: listOf('groups', GROUP_EXAMPLE, (each, path) => parseGroupEntry(each, path, names)),
    notify: listOf('notify', RECEIVER_EXAMPLE, (each, path) => parseReceiver(each, path, names)),
    pageUrl: optional('pageUrl', asPageUrl),
  };
}

function parseCluster(name: string, value: unknown, path: Path, folder: string): ClusterAccess {
  if (name.trim() === '') throw invalid('a cluster needs a name.', path);
  const keys = ['bootstrapServers', 'commandConfig'];
  const { required, optional } = fieldsOf(value, path, keys, "{ bootstrapServers: 'HOST:9092' }");
  return {
    name,
    bootstrapServers: required('bootstrapServers', (servers, at) => {
      const text = [servers].flat().every((each) => typeof each === 'string') ? [servers].flat().join(',') : '';
      if (parseServers(text)) return text;
      throw mustBe("'HOST:PORT', or several with commas, without a login", servers, at);
    }),
    commandConfig: optional('commandConfig', (file, at) => {
      const found = resolve(folder, asName(file, at));
      if (existsSync(found)) return found;
      throw invalid('commandConfig names no file. Give its path from the folder of the fleet file.', at);
    }),
  };
}

const GROUP_EXAMPLE = "{ match: 'billing-*', maxLag: 2m }";

function parseGroupEntry(value: unknown, path: Path, clusters: string[]): GroupEntry {
  const keys = ['match', 'cluster', 'maxLag', 'runsEvery', 'labels', 'ignore'];
  const { required, optional } = fieldsOf(value, path, keys, GROUP_EXAMPLE);
  return {
    match: required('match', asName),
    cluster: optional('cluster', (name, at) => asCluster(name, at, clusters)),
    maxLagMs: optional('maxLag', asDuration),
    runsEveryMs: optional('runsEvery', asDuration),
    labels: optional('labels', (labels, at) => asLabels(labels, at, [])),
    ignore: optional('ignore', (flag, at) => oneOf(['true', 'false'], flag, at) === 'true'),
  };
}

const RECEIVER_EXAMPLE = `{ url: '\${env:HOOK}', format: slack }`;

function parseReceiver(value: unknown, path: Path, clusters: string[]): Receiver {
  const { required, optional } = fieldsOf(value, path, ['url', 'format', 'labels', 'severity'], RECEIVER_EXAMPLE);
  const labels = optional('labels', (all, at) => asLabels(all, at, ['cluster', 'group'])) ?? {};
  if (labels.cluster?.includes('*') === false) asCluster(labels.cluster, [...path, 'labels', 'cluster'], clusters);
  return {
    url: required('url', asUrl),
    format: optional('format', (format, at) => oneOf(FORMATS, format, at)) ?? 'json',
    labels,
    severity: optional('severity', (severity, at) => oneOf(['error', 'warning'] as const, severity, at)) ?? 'warning',
  };
}

function asCluster(value: unknown, path: Path, clusters: string[]): string {
  const name = asName(value, path);
  if (clusters.includes(name)) return name;
  throw invalid(`this cluster is not under clusters. ${didYouMean(name, clusters, 'Add it there.')}`, path);
}

function oneOf<Choice extends string>(choices: readonly Choice[], value: unknown, path: Path): Choice {
  const chosen = choices.find((each) => typeof value === 'string' && each === value.toLowerCase());
  if (chosen) return chosen;
  throw mustBe(`${choices.slice(0, -1).join(', ')} or ${choices.at(-1)}`, value, path);
}

function asDuration(value: unknown, path: Path): number {
  const ms = typeof value === 'string' ? parseDuration(value) : undefined;
  if (ms) return ms;
  throw mustBe('a time above zero with its unit, such as 2m or 24h', value, path);
}

function asLabels(value: unknown, path: Path, alsoAllowed: string[]): Labels {
  const entries = Object.entries(asMapping(value, path, '{ team: payments }')).map(([name, text]) => {
    const at = [...path, name];
    if (!LABEL_NAME.test(name))
      throw invalid(
        `Prometheus refuses the label ${quoteName(name)}. Use letters, digits and _, with a letter first.`,
        at,
      );
    if (TAKEN_LABELS.includes(name) && !alsoAllowed.includes(name))
      throw invalid(`each alert has a label ${quoteName(name)} of its own. Choose another name.`, at);
    return [name, asName(text, at)];
  });
  return Object.fromEntries(entries);
}

function asUrl(value: unknown, path: Path): URL {
  if (typeof value === 'string' && /^https?:\/\/\S+$/i.test(value) && URL.canParse(value)) return new URL(value);
  throw mustBe('an address that begins with http:// or https://', typeof value === 'number' ? '…' : value, path);
}

function asPageUrl(value: unknown, path: Path): URL {
  const url = asUrl(value, path);
  if (url.username || url.password) throw invalid('every alert shows pageUrl, so it must not hold a login.', path);
  return url;
}
