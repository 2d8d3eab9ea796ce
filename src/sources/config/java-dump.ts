import type { ConsumerConfig } from '../../diagnose/settings/consumer-config.ts';
import { JAVA } from '../../profiles/java.ts';
import { frameworkOf, JAVA_IN_QUARKUS, JAVA_IN_STREAMS } from '../../profiles/java-frameworks.ts';
import type { Key } from '../../profiles/keys.ts';
import { defaultSettings } from '../../profiles/settings.ts';
import { checkLimit } from '../../text/error.ts';
import { listSome } from '../../text/words.ts';
import { COLOUR_CODE } from '../colour-code.ts';
import { QUARKUS, STREAMS } from './dialects/frameworks.ts';

const MARK = 'ConsumerConfig values:';
/** A dump with a long prefix on each of its lines fits in this. */
const MOST_CHARACTERS = 1 << 16;
const MOST_DUMPS = 1000;
/** Older clients have no such keys, and behave as their defaults say. */
const NEWER_KEYS = ['group.protocol', 'group.remote.assignor', 'group.instance.id'];
const SETTING = /(?:^|\s)([a-z][a-z.]{5,40}) = (\[[^\]\n]*\]|[^\s"]*)/g;

/** Finds the settings that Java consumers log as they start, in a log of any size. */
export class DumpScanner {
  readonly #file: string;
  readonly #found = new Map<string, ConsumerConfig>();
  #pending = '';
  #line = 1;

  constructor(file: string) {
    this.#file = file;
  }

  push(piece: string, isLast = false): void {
    const text = this.#pending + piece;
    const until = isLast ? text.length : Math.max(0, text.length - MOST_CHARACTERS);
    let counted = 0;
    const countTo = (end: number): void => {
      for (let at = text.indexOf('\n', counted); at >= 0 && at < end; at = text.indexOf('\n', at + 1)) this.#line++;
      counted = end;
    };
    for (let at = text.indexOf(MARK); at >= 0 && at < until; at = text.indexOf(MARK, at + 1)) {
      countTo(at);
      const next = text.indexOf('Config values:', at + MARK.length);
      this.#read(text.slice(at, next < 0 ? at + MOST_CHARACTERS : Math.min(next, at + MOST_CHARACTERS)));
    }
    countTo(until);
    this.#pending = text.slice(until);
  }

  /** One for each group and distinct settings, however often it restarted. */
  end(): ConsumerConfig[] {
    this.push('', true);
    return [...this.#found.values()];
  }

  #read(dump: string): void {
    const stated = new Map<string, { text: string; line: number }>();
    let last = '';
    lines: for (const [at, line] of dump.split('\n').entries()) {
      // JSON and syslog keep the dump on one line, with its breaks escaped.
      for (const [, name, text] of line
        .replace(COLOUR_CODE, '')
        .replace(/\\[nrt]|#01[125]/g, ' ')
        .matchAll(SETTING)) {
        if (!(name in JAVA.settings) && name !== 'group.id' && name !== 'client.id') continue;
        // The keys come in order, so one out of it belongs to something else.
        if (name <= last && stated.has(name)) break lines;
        stated.set(name, { text: text.replace(/^\[|\]$|\bclass /g, ''), line: this.#line + at });
        last = name;
      }
    }
    const groupId = stated.get('group.id')?.text;
    // A consumer without a group, such as the one by which Streams restores, never rebalances.
    if (groupId === 'null' || groupId === '' || stated.size === 0) return;

    const file = this.#file;
    const profile = frameworkOf(stated.get('client.id')?.text ?? '') ?? JAVA;
    const [isQuarkus, isStreams] = [profile === JAVA_IN_QUARKUS, profile === JAVA_IN_STREAMS];
    const { values } = defaultSettings(profile);
    const [given, unknown, places] = [new Map<Key, string>(), new Set<Key>(), new Map()];
    for (const [name, { syntax }] of Object.entries(profile.settings) as [
      Key,
      { syntax: { read(text: string): unknown } },
    ][]) {
      const { text, line } = stated.get(name) ?? {};
      if (text === 'null' || (text === undefined && NEWER_KEYS.includes(name))) continue;
      const value = text === undefined ? undefined : syntax.read(text);
      if (value === undefined) unknown.add(name);
      else places.set(name, { file, line });
      // The dump does not tell a default from the same value set by hand.
      if (value === undefined || String(value) === String(values[name])) continue;
      given.set(name, name);
      Object.assign(values, { [name]: value });
    }
    const name = /^[\w.-]{1,255}$/.test(groupId ?? '') ? (JSON.parse(JSON.stringify(groupId)) as string) : 'consumer';
    const identity = JSON.stringify([name, { ...values, 'group.instance.id': given.has('group.instance.id') }]);
    // The latest start goes last.
    const known = this.#found.get(identity);
    if (known) {
      this.#found.delete(identity);
      this.#found.set(identity, known);
      return;
    }
    checkLimit(this.#found.size + 1, MOST_DUMPS, `different consumers in ${file}`);
    this.#found.set(identity, {
      name,
      groupId: name === groupId ? name : undefined,
      isDump: true,
      at: { file, line: this.#line },
      framework: isQuarkus ? QUARKUS.title : isStreams ? STREAMS.title : undefined,
      caveat:
        unknown.size > 0
          ? `The dump is cut short, so ${listSome([...unknown], 3)} could not be checked.`
          : isQuarkus
            ? QUARKUS.caveat
            : undefined,
      unread: unknown.has('session.timeout.ms') && unknown.has('max.poll.interval.ms'),
      settings: { profile, values, given, unknown },
      places,
      problems: [],
    });
  }
}
