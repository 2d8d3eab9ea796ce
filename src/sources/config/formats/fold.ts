import type { Node, ObjectMember } from '@babel/types';
import type { Origin } from '../../../diagnose/settings/consumer-config.ts';

/** What an expression comes to without running anything. */
export type Folded =
  | { kind: 'value'; value: string | number | boolean; isDefault?: boolean; origin?: Origin | undefined }
  /** `open` where a spread or a computed key could add or replace anything. */
  | { kind: 'object'; properties: Map<string, { folded: Folded; node: Node }>; open: boolean }
  | { kind: 'list'; items: Folded[] }
  | { kind: 'function'; node: Node }
  /** A call of the plug-in's `fromAssignor`. */
  | { kind: 'assigner'; strategy: Folded; options: Folded | undefined; node: Node }
  /** `name` is the last word of an identifier that is not defined in the file, and `holder` the word before that. */
  | { kind: 'unknown'; name?: string; holder?: string };

export type FoldedObject = Folded & { kind: 'object' };

const UNKNOWN: Folded = { kind: 'unknown' };
const OPERATORS: Record<string, (left: number, right: number) => number> = {
  '+': (left, right) => left + right,
  '-': (left, right) => left - right,
  '*': (left, right) => left * right,
  '/': (left, right) => left / right,
  '**': (left, right) => left ** right,
};

/** Without recursion, as a long chain of calls nests as deep as it is long. */
export function* nodesIn(root: Node): Generator<Node> {
  for (const pending: unknown[] = [root]; pending.length > 0; ) {
    const node = pending.pop() as Node;
    yield node;
    const children = Object.values(node)
      .flat()
      .filter((child) => typeof child?.type === 'string');
    for (const child of children.reverse()) pending.push(child);
  }
}

export function nameIn(node: Node | null | undefined): string | undefined {
  if (node?.type === 'Identifier') return node.name;
  if (node?.type === 'StringLiteral') return node.value;
  if (node?.type === 'PrivateName') return node.id.name;
  return node?.type === 'MemberExpression' || node?.type === 'OptionalMemberExpression'
    ? nameIn(node.property)
    : undefined;
}

/** Folds constants. A name that the file binds more than once, or assigns to, is unknown. */
export class Folder {
  readonly #bindings = new Map<string, Node | undefined>();
  readonly #done = new Map<Node, Folded>();

  readonly #imported: ((node: Node) => Folded | undefined) | undefined;

  constructor(nodes: Node[], imported?: (node: Node) => Folded | undefined) {
    this.#imported = imported;
    const bind = (name: string | undefined, value?: Node | null): void => {
      if (name !== undefined) this.#bindings.set(name, this.#bindings.has(name) ? undefined : (value ?? undefined));
    };
    const bindUnknown = (pattern: Node): void => {
      for (const node of nodesIn(pattern)) if (node.type === 'Identifier') bind(node.name);
    };
    for (const node of nodes) {
      if (node.type === 'VariableDeclarator') {
        if (node.id.type === 'Identifier') bind(node.id.name, node.init);
        else bindUnknown(node.id);
      } else if (node.type === 'AssignmentExpression' && node.left.type === 'Identifier') bind(node.left.name);
      else if (node.type === 'FunctionDeclaration') bind(node.id?.name, node);
      if ('params' in node && 'body' in node) for (const each of node.params) bindUnknown(each);
    }
  }

  fold(node: Node | null | undefined): Folded {
    if (!node) return UNKNOWN;
    if (!this.#done.has(node)) this.#done.set(node, UNKNOWN).set(node, this.#compute(node));
    return this.#done.get(node) as Folded;
  }

  /** Where options are expected, a name can be that of an imported object. */
  options(node: Node | null | undefined): Folded {
    const folded = this.fold(node);
    return (node && folded.kind === 'unknown' && this.#imported?.(node)) || folded;
  }

  #compute(node: Node): Folded {
    switch (node.type) {
      case 'StringLiteral':
      case 'NumericLiteral':
      case 'BooleanLiteral':
        return { kind: 'value', value: node.value };
      case 'TemplateLiteral':
        return node.expressions.length === 0 ? { kind: 'value', value: node.quasis[0].value.raw } : UNKNOWN;
      case 'TSAsExpression':
      case 'TSSatisfiesExpression':
      case 'TSNonNullExpression':
      case 'TSTypeAssertion':
        return this.fold(node.expression);
      case 'Identifier': {
        const bound = this.#bindings.get(node.name);
        return bound ? this.fold(bound) : { kind: 'unknown', name: node.name };
      }
      case 'MemberExpression': {
        const [holder, name] = [
          this.fold(node.object),
          node.computed && node.property.type !== 'StringLiteral' ? undefined : nameIn(node.property),
        ];
        return (
          (holder.kind === 'object' && holder.properties.get(name ?? '')?.folded) || {
            kind: 'unknown',
            name,
            holder: nameIn(node.object),
          }
        );
      }
      case 'UnaryExpression':
        return node.operator === '-' || node.operator === '+'
          ? numeric(this.fold(node.argument), node.operator === '-' ? -1 : 1)
          : UNKNOWN;
      case 'BinaryExpression': {
        const [left, right] = [this.fold(node.left), this.fold(node.right)];
        if (left.kind !== 'value' || right.kind !== 'value' || !Object.hasOwn(OPERATORS, node.operator)) return UNKNOWN;
        if (typeof left.value !== 'number' || typeof right.value !== 'number') return UNKNOWN;
        return {
          kind: 'value',
          value: OPERATORS[node.operator](left.value, right.value),
          isDefault: left.isDefault || right.isDefault,
        };
      }
      case 'LogicalExpression': {
        // As in `process.env.SESSION ?? 30000`.
        const [left, right] = [this.fold(node.left), this.fold(node.right)];
        if (node.operator === '&&') return UNKNOWN;
        if (left.kind === 'value' && (left.value || node.operator === '??')) return left;
        return right.kind === 'value' ? { ...right, isDefault: true } : UNKNOWN;
      }
      case 'CallExpression': {
        const [callee, [first]] = [nameIn(node.callee), node.arguments];
        if (callee === 'Number' || callee === 'parseInt') return numeric(this.fold(first), 1);
        if (callee === 'fromAssignor')
          return {
            kind: 'assigner',
            strategy: this.fold(first),
            options: node.arguments[1] && this.fold(node.arguments[1]),
            node,
          };
        return callee === 'freeze' ? this.fold(first) : UNKNOWN;
      }
      case 'ArrayExpression':
        return { kind: 'list', items: node.elements.map((each) => this.fold(each)) };
      case 'ObjectExpression':
        return this.#object(node);
      default:
        return 'params' in node ? { kind: 'function', node } : UNKNOWN;
    }
  }

  #object({ properties: written }: Node & { type: 'ObjectExpression' }): Folded {
    const properties = new Map<string, { folded: Folded; node: Node }>();
    let open = false;
    for (const node of written) {
      const spread = node.type === 'SpreadElement' ? this.options(node.argument) : undefined;
      const name = node.type === 'SpreadElement' ? undefined : this.#keyOf(node);
      if (name !== undefined) {
        const value = node.type === 'ObjectProperty' ? node.value : node;
        properties.set(name, { folded: name === 'consumer' ? this.options(value) : this.fold(value), node });
        continue;
      }
      if (spread?.kind !== 'object' || spread.open) {
        open = true;
        for (const [each, earlier] of properties) properties.set(each, { folded: UNKNOWN, node: earlier.node });
      }
      for (const [each, property] of spread?.kind === 'object' ? spread.properties : []) properties.set(each, property);
    }
    return { kind: 'object', properties, open };
  }

  #keyOf({ key, computed }: ObjectMember): string | undefined {
    if (!computed) return nameIn(key);
    const folded = this.fold(key);
    return folded.kind === 'value' ? String(folded.value) : undefined;
  }
}

function numeric(folded: Folded, sign: number): Folded {
  return folded.kind === 'value' ? { ...folded, value: sign * Number(folded.value) } : UNKNOWN;
}
