import { quote } from './words.ts';

/** Edits between two words, where swapping neighbours is one edit. */
function editDistance(left: string, right: string): number {
  let older: number[] = [];
  let above = Array.from({ length: right.length + 1 }, (_, column) => column);
  for (let i = 1; i <= left.length; i++) {
    const row = [i];
    for (let j = 1; j <= right.length; j++) {
      row[j] = Math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + (left[i - 1] === right[j - 1] ? 0 : 1));
      if (i > 1 && j > 1 && left[i - 1] === right[j - 2] && left[i - 2] === right[j - 1]) {
        row[j] = Math.min(row[j], older[j - 2] + 1);
      }
    }
    [older, above] = [above, row];
  }
  return above[right.length];
}

/** A bound from below that is far cheaper: each edit changes which letters occur by two at most. */
function fewestEdits(left: number, right: number): number {
  let bits = 0;
  for (let differing = left ^ right; differing !== 0; differing &= differing - 1) bits++;
  return bits / 2;
}

/** A bit for each letter that occurs, the same in either case. */
function lettersIn(word: string): number {
  let letters = 0;
  for (let at = 0; at < word.length; at++) letters |= 1 << word.charCodeAt(at);
  return letters;
}

/** The candidate that `word` is most likely a misspelling of. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  if (word.length > 250) return undefined;
  let best: string | undefined;
  let fewest = Math.min(3, Math.floor(word.length / 3) + 1);
  const letters = lettersIn(word);
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) >= fewest) continue;
    if (fewestEdits(letters, lettersIn(candidate)) >= fewest) continue;
    const edits = editDistance(word.toLowerCase(), candidate.toLowerCase());
    if (edits < fewest) [best, fewest] = [candidate, edits];
  }
  return best;
}

/** "Did you mean ...?" where a candidate is close, else `otherwise`. */
export function didYouMean(word: string, candidates: Iterable<string>, otherwise: string): string {
  const match = nearest(word, candidates);
  return match === undefined ? otherwise : `Did you mean ${quote(match)}?`;
}
