/** A whole number with thousands separators, the same in every locale. */
export function count(amount: number): string {
  return String(Math.round(amount)).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function plural(amount: number, noun: string): string {
  return `${count(amount)} ${noun}${amount === 1 ? '' : 's'}`;
}

const NAME = /^%?[\p{L}\p{N}_.$[\]-]{1,255}$/u;

/**
 * A key or a name from a file. One with other characters may have run on into the next setting, which may be a
 * password, so it is not shown.
 */
export function quoteName(name: string): string {
  return NAME.test(name) ? quote(name) : '(not shown, as it is not a plain name)';
}

/** The same without quotes. */
export function plainName(name: string): string {
  return NAME.test(name) ? name : '(…)';
}

/** Ends a sentence with "must be". Text is left out, since it may be a password that was put in the wrong place. */
export function butIs(value: unknown): string {
  if (typeof value !== 'string') return `, but is ${quote(value)}`;
  return value.trim() === '' ? ', but is empty' : '';
}

/** The same for a setting's text, which is shown if it is no more than a number and a unit. */
export const butIsSetTo = (text: string): string =>
  /^-?\d{1,12}(\.\d{1,3})? ?(ms|s|sec|m|min|h)?$/.test(text) ? `, but is ${text}` : butIs(text);

/** A value that is known to be harmless, short enough for a one-line message. */
export function quote(value: unknown): string {
  if (value === undefined || value === null) return 'nothing';
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a mapping';
  if (typeof value !== 'string') return String(value);
  return JSON.stringify(value.length > 100 ? `${value.slice(0, 100)}...` : value);
}

export function listSome(names: readonly string[], most = 5): string {
  const rest = names.length - most;
  return rest > 0 ? `${names.slice(0, most).join(', ')} and ${count(rest)} more` : names.join(', ');
}

/** Java's order of strings: by UTF-16 code unit. */
export function compareNames(left: string, right: string): number {
  return left < right ? -1 : left > right ? 1 : 0;
}

export const percent = (part: number): string => `${Math.round(100 * part)}%`;

export const timesOver = (ratio: number): string => `${ratio.toFixed(2)}×`;

/** A rate: whole from ten up, and two digits below. */
export const perSecond = (rate: number): string => (rate >= 10 ? count(rate) : String(Number(rate.toPrecision(2))));

export const lowerFirst = (text: string): string => text[0].toLowerCase() + text.slice(1);

/** Users' text must not steer a terminal or reorder a line: control and direction characters are shown as escapes. */
export const printable = (text: string): string =>
  text.replace(
    /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/** What a terminal or a page would not show as it is. */
const UNSEEN = /(?! )[\s\p{Cc}\p{Bidi_Control}]/gu;

/** A name is anybody's text, and must stay one word in a shell. Bash and zsh read the bytes in `$'…'`. */
export function shellWord(text: string): string {
  if (/^(?!=)[\w./@:=,-]+$/.test(text)) return text;
  if (text.search(UNSEEN) < 0) return `'${text.replaceAll("'", "'\\''")}'`;
  const inBytes = (character: string): string => encodeURIComponent(character).replaceAll('%', '\\x');
  return `$'${text.replace(/['\\]/g, '\\$&').replace(UNSEEN, inBytes)}'`;
}

export const recordsPerSecond = (rate: number): string =>
  `${perSecond(rate)} ${perSecond(rate) === '1' ? 'record' : 'records'} a second`;

/** `20%` or `0.2`. */
export function parseFraction(text: string): number | undefined {
  const [, amount, sign] = text.trim().match(/^(\d{1,4}(?:\.\d+)?) ?(%?)$/) ?? [];
  return amount === undefined || (!sign && Number(amount) > 1) ? undefined : Number(amount) / (sign ? 100 : 1);
}

export const sentences = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(' ');
