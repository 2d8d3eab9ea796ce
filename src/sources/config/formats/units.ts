import { invalidAt } from '../../../text/error.ts';
import { unlessRefused } from '../../unless-refused.ts';
import { loadDocuments, withoutPasteMarks } from '../../yaml.ts';
import type { Lines } from '../../yaml-lines.ts';
import type { Neighbours } from '../neighbours.ts';
import { sourceKindOf } from '../source/language.ts';
import { unitsInSource } from '../source/source-units.ts';
import type { Entry, Unit } from '../unit.ts';
import { entriesInObject, unitsInCode } from './code.ts';
import { lineOfSyntaxError } from './code-values.ts';
import { unitsInContainers } from './containers.ts';
import { propertyDocuments, variablesIn } from './flat.ts';
import { withParameters } from './templates.ts';
import { Tree } from './tree.ts';

const CODE =
  /^[ \t]*(import\s.*\bfrom\s+['"]|export\s+(default|const|class|function|async)\b|(const|let|var)\s+[\w{[].*=|module\.exports\b)|\.consumer\(|\brequire\(['"]/m;
const SPRING_PROFILE = /^spring\.(config\.activate\.on-profile|profiles)$/;

/** The programs whose settings a text holds. Its content tells its format. */
export function readUnits(pasted: string, file: string, neighbours?: Neighbours, depth = 0): Unit[] {
  const text = withoutPasteMarks(pasted.replace(/\r\n?/g, '\n'));
  const assigns = /^[ \t]*(?:export |ENV )?[\w.%[\]-]+[ \t]*=/m.test(text);
  const isYaml = /^[ \t]*[\w.-]+:[ \t]*(#.*)?\n+[ \t-]+\S/m.test(text) || (!assigns && /^(- )?[\w."'-]+: /m.test(text));
  if (/^\s*\{(?!\{)/.test(text)) {
    const entries = entriesInObject(text);
    if (entries && !entries.some(({ name }) => name === 'apiVersion'))
      return [{ file, entries: entries.map((entry) => ({ ...entry, notation: 'json' })) }];
    return unitsInYaml(text, file, depth);
  }
  if (/^\s*\[\s*\{/.test(text)) return unitsInYaml(text, file, depth);
  const isCode = /\.[cm]?[jt]sx?$/i.test(file) && depth === 0;
  const kind = sourceKindOf(text, depth === 0 ? file : '');
  const units =
    isCode || (CODE.test(text) && (kind ?? 'fragment') === 'fragment')
      ? unitsInCode(text, file, neighbours)
      : undefined;
  if (units) return units;
  if (kind && !/^(apiVersion|services):/m.test(text)) return unitsInSource(text, file, kind, neighbours);
  if (isCode)
    throw invalidAt(
      file,
      lineOfSyntaxError(text),
      'this does not parse as JavaScript or TypeScript. Give the whole file.',
    );
  if (isYaml && !/\.(properties|env|rb|xml|toml|conf|log)$/i.test(file))
    return withParameters(text, file, neighbours, (filled) => unitsInYaml(filled, file, depth));
  const isEnv = /^[ \t]*(?:export |ENV )?[A-Z\d_]*(KAFKA|CONNECT|MESSAGING|STREAM)_[A-Z\d_]+[ \t]*=/m.test(text);
  return [{ file, entries: isEnv ? variablesIn(text) : withProfiles(propertyDocuments(text, file)) }];
}

function unitsInYaml(text: string, file: string, depth: number): Unit[] {
  // Maven's and Helm's placeholders are not YAML until they are filled in.
  const filled = text
    .replace(/^[ \t]*\{\{.*\}\}[ \t]*$/gm, '')
    .replace(/(: +|- +)(@[\w.-]+@|\{\{).*$/gm, (_, lead) => `${lead}$UNKNOWN`);
  const lines: Lines = new Map();
  const documents = loadDocuments(filled, file, lines).map((value) => new Tree(value, lines));
  const readEmbedded = (inner: string, name: string, firstLine: number): Unit[] => {
    const units = depth > 1 ? [] : unlessRefused(() => readUnits(inner, file, undefined, depth + 1), undefined);
    // A ConfigMap holds files of all sorts. One that names a setting is reported as not read.
    if (!units)
      return [{ file, name, role: 'unknown', entries: [{ name, written: name, value: inner, line: firstLine }] }];
    return units.map((unit) => ({
      ...unit,
      name,
      entries: unit.entries.map((each) => ({ ...each, line: each.line + firstLine - 1 })),
    }));
  };
  const contained = unitsInContainers(documents, file, readEmbedded);
  if (contained) return contained;
  const entries = documents.map((document) => document.entries());
  const isSpring = entries.some((each) => each.some(({ name }) => name.startsWith('spring.')));
  return isSpring ? [{ file, entries: withProfiles(entries) }] : entries.map((each) => ({ file, entries: each }));
}

function withProfiles(documents: Entry[][]): Entry[] {
  return documents.flatMap((entries) => {
    const profile = entries.find(({ name }) => SPRING_PROFILE.test(name))?.value;
    return profile ? entries.map((entry) => ({ ...entry, profile })) : entries;
  });
}
