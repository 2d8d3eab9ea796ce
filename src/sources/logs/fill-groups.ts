import { type Sign, since } from '../../diagnose/logs/sign.ts';

const NEIGHBOUR_MS = 10_000;
/** A commit fails only once the slow batch is over. */
const AFTERMATH_MS = 30 * 60_000;
const MOST_WAITING = 1000;

/** Gives the lines of one file that name no group that of their neighbours. One that has none near stays without. */
export class GroupFiller {
  readonly #onSign: (sign: Sign) => void;
  #waiting: Sign[] = [];
  #last: Sign | undefined;
  #lastTrouble: Sign | undefined;

  constructor(onSign: (sign: Sign) => void) {
    this.#onSign = onSign;
  }

  add(sign: Sign): void {
    if (sign.group === undefined) {
      if (this.#waiting.push(sign) >= MOST_WAITING) this.flush();
      return;
    }
    this.flush(sign);
    this.#last = sign;
    if (sign.kind === 'dropped' || sign.cause === 'poll-timeout' || sign.kind === 'commit-failed')
      this.#lastTrouble = sign;
    this.#onSign(sign);
  }

  flush(next?: Sign): void {
    for (const sign of this.#waiting) {
      sign.group = this.#neighbourOf(sign, next)?.group;
      this.#onSign(sign);
    }
    this.#waiting = [];
  }

  #neighbourOf(sign: Sign, next: Sign | undefined): Sign | undefined {
    const apart = (other: Sign | undefined): number => (other ? Math.abs(since(other, sign)) : Infinity);
    // A stack trace is never laid at the door of a group that only happened to log beside it.
    if (sign.kind === 'commit-failed' || sign.kind === 'fatal')
      return apart(this.#lastTrouble) <= AFTERMATH_MS ? this.#lastTrouble : undefined;
    const nearest = apart(next) < apart(this.#last) ? next : this.#last;
    return apart(nearest) <= NEIGHBOUR_MS ? nearest : undefined;
  }
}
