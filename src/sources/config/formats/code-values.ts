// What JavaScript's own file does not settle is followed as in any other language.

import { type ParseError, parse } from '@babel/parser';
import type { Node } from '@babel/types';
import { keyInAnyClient } from '../../../profiles/settings.ts';
import { remembered } from '../remembered.ts';
import { expressionAt, tokensOf } from '../source/tokens.ts';
import type { Values } from '../source/values.ts';
import { givenIn } from '../unit.ts';
import { type Folded, Folder, nameIn, nodesIn } from './fold.ts';

export const lineOf = (node: Node): number => node.loc?.start.line ?? 1;

export function parsed<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof RangeError) return undefined;
    throw error;
  }
}

function parseProgram(text: string, ...more: 'jsx'[]): Node {
  const options = { sourceType: 'unambiguous', errorRecovery: true, attachComment: false } as const;
  return parse(text, { ...options, plugins: ['typescript', 'decorators-legacy', ...more] });
}

export const programIn = (text: string): Node | undefined =>
  parsed(() => parseProgram(text)) ?? parsed(() => parseProgram(text, 'jsx'));

/** For a text that is no program. The parser that gets further, with JSX or without, is the one for its language. */
export function lineOfSyntaxError(text: string): number {
  const failsAt = (...more: 'jsx'[]): number => {
    try {
      parseProgram(text, ...more);
      return 1;
    } catch (error) {
      return (error as ParseError).loc?.line ?? 1;
    }
  };
  return Math.max(failsAt(), failsAt('jsx'));
}

/** The value of an option, with its origin where it has one. */
export function followed(key: string, { folded, node }: { folded: Folded; node: Node }, values: Values): Folded {
  const isOpen = folded.kind === 'unknown' || (folded.kind === 'value' && folded.isDefault);
  if (!isOpen || node.type !== 'ObjectProperty' || !keyInAnyClient(key)) return folded;
  const written = values.source.text.slice(Number(node.value.start), Number(node.value.end));
  const tokens = tokensOf(written, 'javascript').map((token) => ({
    ...token,
    line: token.line + lineOf(node.value) - 1,
  }));
  const { value, origin } = values.of(expressionAt(tokens, 0));
  // Without an origin it is a constant, and the parser has seen that one change.
  return value !== undefined && origin ? { kind: 'value', value, origin } : folded;
}

/** Gives the object that a name such as `config.consumer` stands for in another file, as if it were written in that place. */
export function importedObjects(values: Values): (use: Node) => Folded | undefined {
  const exported = new Map<Values, (name: string) => Folded>();
  return (use) => {
    const path = values.source.text.slice(Number(use.start), Number(use.end)).match(/^\w+(\.\w+){0,5}$/)?.[0];
    const [root, ...members] = path?.split('.') ?? [];
    const [other] = root ? values.importsOf(root) : [];
    if (!other) return undefined;
    const named = remembered(exported, other, () => exportsOf(other.source.text));
    const memberOf = (holder: Folded | undefined, name: string): Folded | undefined =>
      holder?.kind === 'object' ? holder.properties.get(name)?.folded : undefined;
    const found = [named(root), memberOf(named('default'), root), named('default')]
      .map((start) => members.reduce(memberOf, start))
      .find((each) => each?.kind === 'object');
    return found && movedTo(use, found, other);
  };
}

function exportsOf(text: string): (name: string) => Folded {
  const program = programIn(text);
  const nodes = program ? [...nodesIn(program)] : [];
  const [folder, byName] = [new Folder(nodes), new Map<string | undefined, Node | null | undefined>()];
  for (const node of nodes) {
    if (node.type === 'ExportDefaultDeclaration') byName.set('default', node.declaration);
    if (node.type === 'ExportNamedDeclaration' && node.declaration?.type === 'VariableDeclaration')
      for (const { id, init } of node.declaration.declarations) byName.set(nameIn(id), init);
    if (node.type === 'ExportSpecifier') byName.set(nameIn(node.exported), node.local);
    if (node.type !== 'AssignmentExpression' || node.left.type !== 'MemberExpression') continue;
    if (nameIn(node.left) === 'exports') byName.set('default', node.right);
    else if (nameIn(node.left.object) === 'exports') byName.set(nameIn(node.left), node.right);
  }
  return (name) => folder.fold(byName.get(name));
}

function movedTo(use: Node, object: Folded, from: Values, depth = 0): Folded {
  if (object.kind !== 'object' || depth > 2) return { kind: 'unknown' };
  const properties = [...object.properties].map(([key, property]) => {
    const folded = followed(key, property, from);
    const at = { file: from.source.file, line: lineOf(property.node) };
    const origin = folded.kind === 'value' && folded.origin ? { ...folded.origin, at } : givenIn(key, at);
    const moved = folded.kind === 'value' ? { ...folded, origin } : movedTo(use, folded, from, depth + 1);
    return [key, { folded: moved, node: use }] as const;
  });
  return { ...object, properties: new Map(properties) };
}
