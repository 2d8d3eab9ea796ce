import type { Batch, Cursor } from './batch.ts';
import type { LagMeter } from './lag-meter.ts';

/** One member's part in the group's lag. A partition that no member counts for stands at its committed offset. */
export class MemberLag {
  readonly member: string;
  readonly #meter: LagMeter;
  #cursors: readonly Cursor[] = [];
  /** The batch that is being worked off. */
  #flow: { perRecordMs: number; endMs: number } | undefined;

  constructor(meter: LagMeter, member: string) {
    this.member = member;
    this.#meter = meter;
  }

  /** After any change in what the member holds, or in whether it runs. */
  show(cursors: readonly Cursor[], batch: Batch | undefined): void {
    const meter = this.#meter;
    meter.look();
    this.#endFlow();
    for (const { partition } of this.#cursors) {
      const committed = partition.committed ?? 0;
      if (meter.readerOf(partition) === this) meter.move(partition, undefined, committed, committed);
    }
    this.#cursors = cursors;
    for (const { partition, position } of cursors) meter.move(partition, this, position, position);
    if (batch) this.#beginFlow(batch);
    meter.look();
  }

  /** After a commit by a member that no longer counts. */
  showCommits(cursors: readonly Cursor[]): void {
    this.#meter.look();
    for (const { partition, committed } of cursors) {
      if (!this.#meter.readerOf(partition)) this.#meter.move(partition, undefined, committed, committed);
    }
  }

  start(batch: Batch): void {
    this.#meter.look();
    this.#beginFlow(batch);
  }

  stop(): void {
    this.#meter.look();
    this.#endFlow();
  }

  #beginFlow({ cursors, firsts, size, startedMs, handled, perRecordMs }: Batch): void {
    const meter = this.#meter;
    let startMs = startedMs + handled * perRecordMs;
    let counted = false;
    for (let at = 0; at < cursors.length; at++) {
      const { partition, position, batchEnd } = cursors[at];
      if (meter.readerOf(partition) !== this || position >= batchEnd) continue;
      if (firsts)
        meter.move(partition, this, firsts[at], batchEnd, startedMs, (size * perRecordMs) / (batchEnd - firsts[at]));
      else meter.move(partition, this, position, batchEnd, startMs, perRecordMs);
      startMs += (batchEnd - position) * perRecordMs;
      counted = true;
    }
    if (!counted || perRecordMs === 0) return;
    const endMs = firsts ? startedMs + size * perRecordMs : startMs;
    this.#flow = { perRecordMs, endMs };
    meter.addFlow(-1 / perRecordMs);
    meter.append((endMs - meter.nowMs) / perRecordMs);
  }

  #endFlow(): void {
    if (!this.#flow) return;
    const { perRecordMs, endMs } = this.#flow;
    this.#meter.addFlow(1 / perRecordMs);
    this.#meter.append((this.#meter.nowMs - endMs) / perRecordMs);
    this.#flow = undefined;
  }
}
