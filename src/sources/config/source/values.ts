// Follows a value one step: to a default, to an imported constant, or to the application's own settings.

import { entriesOf, type Neighbour, nearby } from '../nearby.ts';
import type { Neighbours } from '../neighbours.ts';
import { remembered } from '../remembered.ts';
import { defaultOf, type Entry, givenIn, squash } from '../unit.ts';
import { type Definition, definitionsIn } from './definitions.ts';
import { argumentsIn, asDefaultOf, evaluate, fromText, type Known, NS_IN_MS, type Scope } from './expressions.ts';
import { pathsFor } from './imports.ts';
import type { SourceKind } from './language.ts';
import { expressionAt, isMark, type Token, tokensOf } from './tokens.ts';

export const MOST_CHARACTERS = 2 ** 20;
const MOST_DEPTH = 12;
/** A name that is given more values than this has no one value. */
const MOST_DEFINITIONS = 50;

/** Each search for a name's imports or callers reads the whole file. */
const MOST_SEARCHES = 200;

/** The files whose keys replace the defaults in an application's code. */
function applicationFiles(file: string, kind: SourceKind): string[] {
  const up = file.split(/[\\/]/).reverse().indexOf('main');
  if (kind === 'csharp') return ['./', '../', '../../'].map((folder) => `${folder}appsettings.json`);
  if (up < 1 || !/^(java|kotlin|scala)$/.test(kind)) return [];
  return ['yml', 'yaml', 'properties'].map(
    (extension) => `./${'../'.repeat(up - 1)}resources/application.${extension}`,
  );
}

/** The values of one file's expressions. Any that is not certain, or a default, is undefined. */
export class Values implements Scope {
  readonly kind: SourceKind;
  readonly tokens: Token[];
  readonly source: Neighbour;
  readonly #neighbours: Neighbours | undefined;
  /** Of an imported file, the one that imports it. Its own imports are not followed. */
  readonly #importer: Values | undefined;
  readonly #values = new Map<Definition, Known | undefined>();
  readonly #imported = new Map<string, Values | undefined>();
  readonly #paths = new Map<string, string[]>();
  #definitions: Map<string, Definition[]> | undefined;
  #settings: (Entry & { file: string })[] | undefined;
  #depth = 0;
  #searches = 0;

  constructor(source: Neighbour, kind: SourceKind, neighbours?: Neighbours, importer?: Values) {
    this.source = source;
    this.kind = kind;
    this.tokens = tokensOf(source.text, kind);
    this.#neighbours = neighbours;
    this.#importer = importer;
  }

  /** `isDuration` values are Go's nanoseconds, and come back as milliseconds. */
  of(expression: Token[], isDuration = false): Pick<Entry, 'value' | 'origin'> {
    const { value, origin } = evaluate(expression, this) ?? {};
    // What reads a default may well give a bare number its unit.
    if (isDuration && origin?.isDefault && !(Number(value) >= NS_IN_MS)) return { value: undefined };
    const inMs = isDuration && typeof value === 'number' ? Number((value / NS_IN_MS).toFixed(6)) : value;
    return { value: inMs?.toString(), origin };
  }

  lookedUp(key: string, fallback: Known | undefined): Known | undefined {
    const given = this.#application().filter(({ name }) => squash(name) === squash(key));
    return given.length > 0 ? this.#agreed(given) : asDefaultOf(key, fallback);
  }

  named(path: string[], line: number): Known | undefined {
    const isOwn = /^(this|self|cls)$/.test(path[0]);
    const [root, ...rest] = isOwn ? path.slice(1) : path;
    if (root === undefined || /^(process\.env|os\.environ)\./.test(path.join('.'))) return undefined;
    if (rest.length === 0) {
      const own = this.#variables(root, isOwn ? undefined : line);
      return own.length > 0 || isOwn ? this.#common(root, own) : this.#elsewhere(root, root);
    }
    const [name, owner = root] = rest.filter((part) => part !== 'Value').reverse();
    if (name === undefined) return undefined;
    const own = this.#members(name, owner, false);
    const known = this.#elsewhere(root, name, owner) ?? this.#common(name, own);
    if (known && !known.origin?.isDefault) return known;
    // Spring and .NET bind an object's fields from the application's files.
    const bound = this.#application().filter(
      (entry) => /kafka|consumer/i.test(entry.name) && squash(entry.name.split('.').at(-1) ?? '') === squash(name),
    );
    return bound.length > 0 ? this.#agreed(bound) : known;
  }

  #all(name: string): Definition[] {
    this.#definitions ??= definitionsIn(this.tokens, this.source.text, this.kind);
    const all = this.#definitions.get(name) ?? [];
    return all.length > MOST_DEFINITIONS ? [{ ...all[0], form: 'variable', local: undefined, value: [] }] : all;
  }

  /** Those of the innermost function around this line that has any, or else those of the file and its classes. */
  #variables(name: string, line: number | undefined): Definition[] {
    const all = this.#all(name);
    const around = all.filter(
      ({ form, local }) =>
        form !== 'member' && form !== 'field' && local && line && local.from <= line && line <= local.to,
    );
    const declared = around.filter(({ local }) => local === around.at(-1)?.local);
    // A function can assign to what is declared outside it.
    const outer = all.filter(({ form, local }) => form === 'field' || (form !== 'member' && !local));
    const assigned = all.filter(({ form, local }) => form === 'variable' && local);
    if (
      !declared.some(({ form }) => form === 'parameter' || form === 'constant') &&
      outer.some(({ form }) => form === 'variable')
    )
      return [...outer, ...assigned];
    const found = declared.length > 0 ? declared : outer;
    return found[0]?.form === 'parameter' && this.#isPassed(name, found[0]) ? [{ ...found[0], value: [] }] : found;
  }

  /** Some call in the file may give this parameter a value. */
  #isPassed(name: string, { local, position }: Definition): boolean {
    if (!local) return false;
    if (++this.#searches > MOST_SEARCHES) return true;
    const { tokens } = this;
    const isConstructor = /^(__init__|constructor)$/.test(local.name);
    const owner = tokens.findLastIndex(({ text, line }) => text === 'class' && line <= local.from);
    const callee = isConstructor ? tokens[owner + 1].text : local.name;
    return tokens.some(({ text, line }, at) => {
      if (at === owner + 1 || line === local.from || !isMark(tokens[at + 1], '(') || !`.${text}`.endsWith(`.${callee}`))
        return false;
      const given = argumentsIn(expressionAt(tokens, at + 1).slice(1, -1));
      const isNamed = given.some((each) => isMark(each[0], '*', '.') || each.some((token) => token.text === name));
      const positional = given.filter((each) => !isMark(each[1], '=', ':') && !isMark(each[0], '{'));
      return isNamed || positional.length > position;
    });
  }

  /** No types are known, so a member is found by its name, and by its owner's where that tells several apart. */
  #members(name: string, owner: string, isImported: boolean): Definition[] {
    const all = this.#all(name).filter(({ form, local }) => !local || form === 'member' || form === 'field');
    const owned = all.filter(({ within }) => squash(within.at(-1) ?? '') === squash(owner));
    if (owned.length > 0 || isImported) return owned.length > 0 ? owned : all;
    // Any other literal in the consumer's own file is as likely to be the client's options.
    return all.filter(
      (each) =>
        each.form !== 'member' ||
        [...each.within, each.local?.name].some((part) => /default|^(load|new)?config$/i.test(part ?? '')),
    );
  }

  /** The files that a name may be imported from. */
  *importsOf(name: string): Generator<Values> {
    if (this.#importer || !this.#neighbours) return;
    const { file, text } = this.source;
    const search = (): string[] =>
      ++this.#searches > MOST_SEARCHES ? [] : pathsFor(name, this.tokens, text, this.kind);
    for (const path of remembered(this.#paths, name, search)) {
      const other = remembered(this.#imported, path, () => {
        const source = nearby(file, path, this.#neighbours);
        const isReadable = source && source.file !== file && source.text.length <= MOST_CHARACTERS;
        return isReadable ? new Values(source, this.kind, undefined, this) : undefined;
      });
      if (other) yield other;
    }
  }

  #elsewhere(root: string, name: string, owner?: string): Known | undefined {
    for (const other of this.importsOf(root)) {
      const found = other.#members(name, owner ?? name, true);
      if (found.length === 0) continue;
      const known = other.#common(name, found);
      const at = { file: other.source.file, line: found[0].line };
      return (
        known && { ...known, origin: known.origin ? { ...known.origin, at: known.origin.at ?? at } : givenIn(name, at) }
      );
    }
    return undefined;
  }

  /** The value that they all give. One that only hands on a value of the same name, as a setter does, has no say. */
  #common(name: string, definitions: Definition[]): Known | undefined {
    const handsOn = ({ value }: Definition): boolean =>
      value.length === 1 && squash(value[0].text).endsWith(squash(name));
    const [first, ...others] = definitions.flatMap(
      (each) => this.#valueOf(name, each) ?? (handsOn(each) ? [] : [undefined]),
    );
    return others.every((each) => each?.value === first?.value) ? first : undefined;
  }

  #valueOf(name: string, definition: Definition): Known | undefined {
    if (this.#values.has(definition) || this.#depth > MOST_DEPTH) return this.#values.get(definition);
    const { form, value, key, line, local, within } = definition;
    this.#values.set(definition, undefined);
    this.#depth++;
    const written = evaluate(value, this);
    this.#depth--;
    const known = key ? this.lookedUp(key, written) : written;
    const at = { file: this.source.file, line };
    const isSettled =
      form === 'constant' ||
      (form === 'variable' && local) ||
      (form === 'member' && !local && within.length > 0 && this.kind === 'javascript');
    const origin = known?.origin
      ? { ...known.origin, at: known.origin.at ?? at }
      : isSettled
        ? undefined
        : defaultOf(name, at);
    // A framework fills a parameter that has a key.
    const marked = origin && form === 'parameter' && !key ? { ...origin, isParameter: true } : origin;
    return this.#values.set(definition, known && { value: known.value, origin: marked }).get(definition);
  }

  #application(): (Entry & { file: string })[] {
    if (this.#importer) return this.#importer.#application();
    const { file } = this.source;
    this.#settings ??= applicationFiles(file, this.kind)
      .flatMap((path) => nearby(file, path, this.#neighbours) ?? [])
      .flatMap(entriesOf);
    return this.#settings;
  }

  /** Profiles can give a key several values. */
  #agreed([{ written, value, file, line }, ...others]: (Entry & { file: string })[]): Known | undefined {
    if (value === undefined || others.some((each) => each.value !== value)) return undefined;
    return { ...fromText(value, this.kind), origin: givenIn(written, { file, line }, true) };
  }
}
