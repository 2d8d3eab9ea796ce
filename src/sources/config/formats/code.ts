import { parseExpression } from '@babel/parser';
import type { Node } from '@babel/types';
import type { Handler } from '../../../diagnose/settings/consumer-config.ts';
import { PROFILES } from '../../../profiles/clients.ts';
import { KAFKAJS, KAFKAJS_ASSIGNER } from '../../../profiles/kafkajs.ts';
import { PROCESSING_KEYS } from '../../../profiles/processing-option.ts';
import type { Neighbours } from '../neighbours.ts';
import { MOST_CHARACTERS, Values } from '../source/values.ts';
import { type Entry, entryOf, followedEntry, type Unit } from '../unit.ts';
import { findSites, type Site } from './code-sites.ts';
import { followed, importedObjects, lineOf, parsed, programIn } from './code-values.ts';
import { type Folded, type FoldedObject, Folder, nameIn, nodesIn } from './fold.ts';
import { pluginEntriesIn, sitesWrappedBy } from './plugin-calls.ts';

const MOST_DEPTH = 8;

function entriesIn({ properties }: FoldedObject, prefix: string, values?: Values, depth = 0): Entry[] {
  return [...properties].flatMap(([key, property]) => {
    const [folded, node] = [values ? followed(key, property, values) : property.folded, property.node];
    const name = prefix + key;
    if (folded.kind === 'object') return depth < MOST_DEPTH ? entriesIn(folded, `${name}.`, values, depth + 1) : [];
    if (folded.kind === 'list' && folded.items.some((item) => item.kind === 'object' && !item.properties.has('name'))) {
      return folded.items.flatMap((item, at) =>
        item.kind === 'object' && depth < MOST_DEPTH ? entriesIn(item, `${name}.${at}.`, values, depth + 1) : [],
      );
    }
    if (folded.kind === 'value' && folded.origin)
      return followedEntry(name, { value: String(folded.value), origin: folded.origin }, lineOf(node));
    const entry = entryOf(name, textOf(folded), lineOf(node));
    const ofPlugin = (folded.kind === 'list' ? folded.items : []).flatMap((item) =>
      item.kind === 'assigner' && item.options ? pluginEntriesIn(item.options, prefix, lineOf(item.node)) : [],
    );
    return [folded.kind === 'value' && folded.isDefault ? { ...entry, isDefault: true } : entry, ...ofPlugin];
  });
}

/** NestJS appends `postfixId` to the group id. Its default depends on whether the options are a server's or a client's. */
function nestPostfixIn(entries: Entry[], text: string): string | null {
  const given = entries.find(({ name }) => name === 'options.postfixId');
  if (given) return given.value ?? null;
  const isClient = /\b(ClientsModule|ClientProxyFactory|ClientKafka)\b/.test(text);
  return isClient ? (/\b(create|connect)Microservice\b/.test(text) ? null : '-client') : '-server';
}

/** The options of each `fromAssignor` in a consumer's options, or in NestJS's around them. */
function assignersIn({ properties }: FoldedObject): (Folded | undefined)[] {
  const inner = properties.get('consumer')?.folded;
  const list = (inner?.kind === 'object' ? inner.properties : properties).get('partitionAssigners')?.folded;
  return list?.kind === 'list' ? list.items.map((item) => (item.kind === 'assigner' ? item.options : undefined)) : [];
}

/** A list is of strategies, given as names, as imports or as `{ name }`. */
function textOf(folded: Folded): string | undefined {
  if (folded.kind === 'value') return String(folded.value);
  if (folded.kind !== 'list') return undefined;
  const names = folded.items.map((item) => {
    const strategy = item.kind === 'assigner' ? item.strategy : item;
    const named = strategy.kind === 'object' ? strategy.properties.get('name')?.folded : strategy;
    if (named?.kind === 'unknown' && named.holder === 'PartitionAssigners' && named.name === 'roundRobin')
      return KAFKAJS_ASSIGNER.name;
    return named?.kind === 'unknown' ? named.name : named?.kind === 'value' ? String(named.value) : undefined;
  });
  return names.includes(undefined) ? undefined : names.join();
}

/** JSON, also with comments and trailing commas, or a bare object of options. Undefined for any other text. */
export function entriesInObject(text: string): Entry[] | undefined {
  const node = parsed(() => parseExpression(text));
  const folded = new Folder([]).fold(node);
  // YAML's `{ a: word }` parses too, but there the word is a value.
  const isYaml =
    node && [...nodesIn(node)].some((each) => each.type === 'ObjectProperty' && each.value.type === 'Identifier');
  return folded.kind === 'object' && !isYaml ? entriesIn(folded, '') : undefined;
}

/** The consumers in JavaScript or TypeScript, which is parsed and never run. Undefined where it is neither. */
export function unitsInCode(text: string, file: string, neighbours?: Neighbours): Unit[] | undefined {
  const program = programIn(text);
  if (!program) return undefined;
  const nodes = [...nodesIn(program)];
  const isFollowed = text.length <= MOST_CHARACTERS && /consumer|group\.?id/i.test(text);
  const values = isFollowed ? new Values({ file, text }, 'javascript', neighbours) : undefined;
  const folder = new Folder(nodes, values && importedObjects(values));
  const strings = nodes.flatMap((node) => (node.type === 'StringLiteral' ? node.value : []));
  const imported = PROFILES.find(({ packages }) => packages.some((name) => strings.includes(name)));
  // kafka-node has options of the same names, and other rules.
  const sites = strings.includes('kafka-node') ? [] : findSites(nodes, folder, imported ?? KAFKAJS);

  // KafkaJS's own assigner and the plug-in's are both exported as `roundRobin`.
  const usesPlugin = strings.some((each) => each.startsWith('kafka-rebalance/'));
  const withWhoseAssigner = (entry: Entry): Entry =>
    usesPlugin || !entry.name.endsWith('partitionAssigners')
      ? entry
      : { ...entry, value: entry.value?.replace(/\broundRobin\b/, KAFKAJS_ASSIGNER.name) };

  const { withoutBlock, startOption, wrappedBy } = imported ?? {};
  const wrapped = new Set(wrappedBy ? sitesWrappedBy(wrappedBy, sites, nodes) : []);
  const hasBlock = nodes.some((node) => node.type === 'ObjectProperty' && nameIn(node.key) === withoutBlock?.name);
  const defaults = hasBlock ? undefined : withoutBlock?.defaults;

  // With several consumers in a file, it is not known whose that call is.
  const commit =
    sites.length === 1 &&
    nodes.find((node) => node.type === 'CallExpression' && /^(commit|send)Offsets$/.test(nameIn(node.callee) ?? ''));
  const commitsBy = commit && commit.type === 'CallExpression' ? `${nameIn(commit.callee)}()` : undefined;

  const units = sites.map((site): Unit => {
    const { name, node, sections, open } = site;
    // Options that are spread into a call can say where to start.
    const spread = sections.flatMap(([prefix, object]) =>
      startOption && object.open && prefix === 'consume.' ? entryOf(prefix + startOption, undefined, lineOf(node)) : [],
    );
    const entries = [
      ...spread,
      ...sections.flatMap(([prefix, object]) => entriesIn(object, prefix, values)),
      ...(site.pluginOptions ? pluginEntriesIn(site.pluginOptions, '', lineOf(node)) : []),
    ].map(withWhoseAssigner);
    const assigners = sections.flatMap(([, object]) => assignersIn(object));
    const isOpen = (options: Folded | undefined): boolean =>
      options !== undefined && (options.kind !== 'object' || options.open);
    return {
      file,
      name,
      entries,
      setElsewhere: [
        ...([site.pluginOptions, ...assigners].some(isOpen) ? PROCESSING_KEYS : []),
        ...(sections.some(([prefix, { open }]) => prefix === 'run.' && open)
          ? (['partitionsConsumedConcurrently'] as const)
          : []),
      ],
      code: {
        client: imported?.name,
        open,
        handler: handlerIn(sections, sites.length === 1 ? nodes : []),
        hasPluginOptions: [site.pluginOptions, ...assigners].some(Boolean),
        ...(sections[0]?.[0] === 'options.' &&
          strings.includes('@nestjs/microservices') && { groupPostfix: nestPostfixIn(entries, text) }),
        commitsBy,
        isWrapped: wrapped.has(site),
        defaults,
        line: lineOf(node),
      },
    };
  });
  // Whatever else is set in the file, so that a setting which no consumer here takes is not passed over.
  const read = new Set(
    units.flatMap(({ entries }) => entries.map(({ line, name }) => `${line} ${name.split('.').at(-1)}`)),
  );
  const rest = nodes.flatMap((node) => {
    const name =
      node.type === 'ObjectProperty'
        ? nameIn(node.key)
        : node.type === 'AssignmentExpression' && node.left.type === 'MemberExpression'
          ? nameIn(node.left)
          : undefined;
    const isRead = name === undefined || read.has(`${lineOf(node)} ${name.split('.').at(-1)}`);
    const isConstant = node.type === 'ObjectProperty' && sites.length > 0 && !/\./.test(name ?? '');
    return isRead || isConstant ? [] : entryOf(`elsewhere.${name}`, undefined, lineOf(node));
  });
  return [...units, { file, entries: rest, role: 'unknown' }];
}

function handlerIn(sections: Site['sections'], nodes: Node[]): Handler {
  const [name, folded] =
    sections
      .flatMap(([, { properties }]) =>
        [...properties]
          .filter(([key]) => /^each(Batch|Message)$/.test(key))
          .map(([key, each]) => [key, each.folded] as const),
      )
      .sort()
      .at(-1) ?? [];
  const takesBatches = name === 'eachBatch';
  if (folded?.kind !== 'function') return { takesBatches, heartbeats: mentionsHeartbeat(nodes) || undefined };
  const inside = [...nodesIn(folded.node)];
  const payload = 'params' in folded.node ? nameIn(folded.node.params[0]) : undefined;
  const handsOn = inside.some(
    (node) => payload && node.type === 'CallExpression' && node.arguments.some((each) => nameIn(each) === payload),
  );
  // Where the payload goes to another function, that one may be anywhere in the file, or outside it.
  return { takesBatches, heartbeats: handsOn ? mentionsHeartbeat(nodes) || undefined : mentionsHeartbeat(inside) };
}

/** To take it from the payload is not yet to use it. */
function mentionsHeartbeat(nodes: Node[]): boolean {
  const taken = nodes
    .flatMap((node) => (node.type === 'ObjectPattern' ? node.properties : []))
    .flatMap((each) =>
      each.type === 'ObjectProperty' && nameIn(each.key) === 'heartbeat' ? [each.key, each.value] : [],
    );
  const names = new Set(['heartbeat', ...taken.map(nameIn)]);
  const unused = new Set<Node>(taken);
  return nodes.some((node) => node.type === 'Identifier' && names.has(node.name) && !unused.has(node));
}
