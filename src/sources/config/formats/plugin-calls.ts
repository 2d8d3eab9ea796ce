import type { Node } from '@babel/types';
import { type Entry, entryOf, PLUGIN_SECTION } from '../unit.ts';
import type { Site } from './code-sites.ts';
import { type Folded, nameIn, nodesIn } from './fold.ts';

/** What an expression such as `plugin.fromAssignor('sticky')` or `await import('module')` begins with. */
function originOf(expression: Node | null | undefined): string | undefined {
  for (let node = expression; node; ) {
    if (node.type === 'Identifier') return node.name;
    if (node.type === 'StringLiteral') return node.value;
    if (node.type === 'AwaitExpression') node = node.argument;
    else if (node.type === 'MemberExpression') node = node.object;
    else if (node.type === 'ImportExpression') node = node.source;
    else if (node.type !== 'CallExpression') return undefined;
    else node = node.callee.type === 'Import' || nameIn(node.callee) === 'require' ? node.arguments[0] : node.callee;
  }
  return undefined;
}

const namesIn = (node: Node): string[] =>
  [...nodesIn(node)].flatMap((each) => (each.type === 'Identifier' ? each.name : []));

/** The consumers that are passed to an export of `module`, or to a function that one of its exports has made. */
export function sitesWrappedBy(module: string, sites: Site[], nodes: Node[]): Site[] {
  const names = new Set<string | undefined>([module]);
  for (const node of nodes.toSorted((left, right) => Number(left.start) - Number(right.start))) {
    if (node.type === 'ImportDeclaration' && node.source.value === module)
      for (const { local } of node.specifiers) names.add(local.name);
    if (node.type === 'VariableDeclarator' && names.has(originOf(node.init)))
      for (const name of namesIn(node.id)) names.add(name);
  }
  const wrapped = nodes.flatMap((node) =>
    node.type === 'CallExpression' && names.has(originOf(node.callee)) ? node.arguments.slice(0, 1) : [],
  );
  // A file's only consumer may reach the call under another name.
  if (sites.length === 1) return wrapped.length > 0 ? sites : [];
  return sites.filter(({ node, name }) => wrapped.some((each) => each === node || (name && nameIn(each) === name)));
}

/** A function in place of a value orders by keys of its own, or names a topic. */
const AS_FUNCTION: Record<string, string> = { orderBy: 'key', deadLetterTopic: 'function' };

/** The settings among the options of `fromAssignor` or `createConsumer`. */
export function pluginEntriesIn(options: Folded, prefix: string, line: number): Entry[] {
  const entry = (name: string, folded: Folded | undefined, written = name): Entry => {
    const standIn = folded?.kind === 'function' ? AS_FUNCTION[name.replace('processing.', '')] : undefined;
    const text = folded?.kind === 'value' ? String(folded.value) : standIn;
    const isDefault = folded?.kind === 'value' && folded.isDefault;
    return { ...entryOf(`${prefix}${PLUGIN_SECTION}.${name}`, text, line), written, spelling: 'code', isDefault };
  };
  if (options.kind !== 'object') return [];
  const [instanceId, processing] = ['instanceId', 'processing'].map((name) => options.properties.get(name)?.folded);
  const own = processing?.kind === 'object' ? processing : undefined;
  const byDefault: Folded | undefined = own && !own.open ? { kind: 'value', value: 1 } : undefined;
  return [
    ...(instanceId ? [entry('group.instance.id', instanceId, 'instanceId')] : []),
    ...(processing && !own?.properties.has('concurrency') ? [entry('processing.concurrency', byDefault)] : []),
    ...[...(own?.properties ?? [])].map(([name, { folded, node }]) => ({
      ...entry(`processing.${name}`, folded),
      line: node.loc?.start.line ?? line,
    })),
  ];
}
