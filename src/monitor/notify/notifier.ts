import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { FindingEvent } from '../../diagnose/monitor/incidents.ts';
import { ALERT_FORMATS, type AlertFormat } from '../../report/served/alerts.ts';
import type { Deliveries } from '../../report/served/metrics.ts';
import type { Receiver } from '../../sources/fleet/fleet.ts';
import { matches } from '../../sources/group-selection.ts';
import { post, type Refusal, withoutLogin } from './post.ts';

export const MOST_QUEUED = 5000;
/** One event that a receiver always fails on must not hold up the others for ever. */
const MOST_AGE_MS = 6 * 3_600_000;
const RETRY_MS = { first: 1000, most: 60_000, mostAskedFor: 300_000 };

export interface NotifierHooks {
  onQueueChange(): void;
  /** When deliveries begin to fail, fail for another reason, or work again. */
  onTrouble(why: string | undefined): void;
}

export interface StoredDeliveries {
  undelivered: FindingEvent[];
  open: FindingEvent[];
}

function wants({ severity, labels: wanted }: Receiver, { cluster, group, labels, finding }: FindingEvent): boolean {
  const own: Record<string, unknown> = { ...labels, cluster, group };
  return (
    (finding.severity === 'error' || severity === 'warning') &&
    Object.entries(wanted).every(([name, pattern]) => typeof own[name] === 'string' && matches(pattern, own[name]))
  );
}

/** Delivers the events for one receiver in their order, beside the polls. */
export class Notifier implements Deliveries {
  /** The same after a restart, and does not show the URL. */
  readonly key: string;
  readonly format: string;
  failures = 0;
  dropped = 0;
  /** The oldest first. An event stays here until it is delivered. */
  queue: FindingEvent[] = [];
  readonly #receiver: Receiver;
  readonly #format: AlertFormat;
  readonly #hooks: NotifierHooks;
  /** The last event of each incident that it was told of, and that has not closed. */
  readonly #open = new Map<string, FindingEvent>();
  #sending: Promise<void> | undefined;
  #isRepeatDue = false;
  #trouble: string | undefined;

  constructor(receiver: Receiver, hooks: NotifierHooks) {
    this.key = createHash('sha256')
      .update(JSON.stringify({ ...receiver, url: withoutLogin(receiver.url) }))
      .digest('hex');
    this.format = receiver.format;
    this.#receiver = receiver;
    this.#format = ALERT_FORMATS[receiver.format];
    this.#hooks = hooks;
  }

  get stored(): StoredDeliveries {
    return { undelivered: this.queue, open: [...this.#open.values()] };
  }

  /** Goes on from the run before, whose fleet file may have had other clusters, owners and receivers. */
  start({ undelivered, open }: StoredDeliveries, openNow: FindingEvent[]): void {
    const now = new Map(openNow.map((each) => [each.incident, each]));
    const at = new Date().toISOString();
    this.queue = undelivered;
    for (const each of open) this.#open.set(each.incident, each);
    const ended = open.filter(
      ({ incident, labels }) => !now.has(incident) || !isDeepStrictEqual(now.get(incident)?.labels, labels),
    );
    this.tell(ended.map((each) => ({ ...each, at, event: 'closed', was: undefined, unresolved: true })));
    this.tell(openNow.filter(({ incident }) => !this.#open.has(incident)));

    const repeat = (): void => {
      this.#isRepeatDue = true;
      this.#wake();
    };
    if (this.#format.repeatsEveryMs === undefined) return;
    setInterval(repeat, this.#format.repeatsEveryMs).unref();
    repeat();
  }

  /** Whoever was told of an incident also hears how it goes on. */
  tell(events: FindingEvent[]): void {
    for (const each of events) {
      if (!this.#open.has(each.incident) && (each.event === 'closed' || !wants(this.#receiver, each))) continue;
      if (each.event === 'closed') this.#open.delete(each.incident);
      else this.#open.set(each.incident, each);
      this.queue.push(each);
    }
    const { length } = this.queue.splice(0, this.queue.length - MOST_QUEUED);
    this.dropped += length;
    if (length > 0) this.#hooks.onTrouble('its queue is full');
    this.#wake();
  }

  /** Ends when nothing is left to deliver. */
  async drained(): Promise<void> {
    while (this.#sending) await this.#sending;
  }

  #wake(): void {
    if (this.#sending || (this.queue.length === 0 && !this.#isRepeatDue)) return;
    this.#sending = (this.queue.length > 0 ? this.#sendQueued() : this.#repeatOpen()).then(() => {
      this.#sending = undefined;
      this.#wake();
    });
  }

  async #sendQueued(): Promise<void> {
    for (let waitMs = RETRY_MS.first; this.queue.length > 0; waitMs = Math.min(2 * waitMs, RETRY_MS.most)) {
      const events = this.queue.slice(0, this.#format.batch);
      const refusal = await this.#send(events);
      const isOld = ({ at }: FindingEvent): boolean => Date.now() - Date.parse(at) > MOST_AGE_MS;
      const done = new Set(refusal && !refusal.isFinal ? events.filter(isOld) : events);
      const rest = this.queue.filter((each) => !done.has(each));
      if (refusal) this.dropped += this.queue.length - rest.length;
      this.queue = rest;
      if (done.size > 0) return this.#hooks.onQueueChange();
      await sleep(Math.max(waitMs, Math.min(refusal?.retryAfterMs ?? 0, RETRY_MS.mostAskedFor)), undefined, {
        ref: false,
      });
    }
  }

  /** Outside the queue, since the next repeat makes up for one that fails. */
  async #repeatOpen(): Promise<void> {
    this.#isRepeatDue = false;
    const open = [...this.#open.values()].map((each) => ({ ...each, was: undefined }));
    for (let at = 0; at < open.length; at += this.#format.batch)
      if (await this.#send(open.slice(at, at + this.#format.batch))) return;
  }

  async #send(events: FindingEvent[]): Promise<Refusal | undefined> {
    const { url } = this.#receiver;
    const refusal = await post(this.#format.endpointOf?.(url) ?? url, this.#format.bodyOf(events, Date.now()));
    if (refusal) this.failures++;
    if (refusal?.why !== this.#trouble) this.#hooks.onTrouble(refusal?.why);
    this.#trouble = refusal?.why;
    return refusal;
  }
}
