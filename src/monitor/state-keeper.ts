import { KafkaRebalanceError } from '../text/error.ts';
import { readState, type State, writeState } from './state-file.ts';

const SOON_MS = 500;

export interface StatePlace {
  path: string;
  /** The user chose it. The default may be on a disk that cannot be written, and monitor then runs without it. */
  isChosen: boolean;
}

/** Saves the latest state beside the polls, one write at a time. */
export class StateKeeper {
  readonly #place: StatePlace;
  readonly #stateNow: () => State;
  readonly #note: (text: string) => void;
  #last: Promise<void> = Promise.resolve();
  #isQueued = false;
  #timer: NodeJS.Timeout | undefined;
  /** The file that is there could not be read, and may be a later release's. */
  #isForeign = false;
  #trouble: string | undefined;

  constructor(place: StatePlace, stateNow: () => State, note: (text: string) => void) {
    this.#place = place;
    this.#stateNow = stateNow;
    this.#note = note;
  }

  /** Writes it back at once, so that a chosen place that cannot be written is refused at the start. */
  async load(): Promise<State | undefined> {
    const { path, isChosen } = this.#place;
    if (!isChosen)
      return readState(path).catch((error) => {
        this.#isForeign = true;
        return void this.#report(error);
      });
    const state = await readState(path);
    await writeState(path, state ?? this.#stateNow());
    return state;
  }

  /** For changes that come in runs, such as deliveries. */
  saveSoon(): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      void this.save();
    }, SOON_MS);
  }

  save(): Promise<void> {
    if (this.#isQueued || this.#isForeign) return this.#last;
    this.#isQueued = true;
    this.#last = this.#last.then(async () => {
      this.#isQueued = false;
      try {
        await writeState(this.#place.path, this.#stateNow());
        this.#trouble = undefined;
      } catch (error) {
        this.#report(error);
      }
    });
    return this.#last;
  }

  #report(error: unknown): void {
    if (!(error instanceof KafkaRebalanceError)) throw error;
    if (this.#trouble !== error.message)
      this.#note(
        `Open incidents may be told again after a restart, since the state file cannot be used: ${error.message}`,
      );
    this.#trouble = error.message;
  }
}
