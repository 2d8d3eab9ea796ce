import type { Assignments, Joined } from './classic-messages.ts';
import { Deadline } from './clock.ts';
import { lead, type Subscription } from './leader.ts';
import type { Host } from './membership.ts';
import { LATENCY_MS } from './network.ts';
import type { World } from './world.ts';

/** A leader's knowledge of the topics, and its watch for more partitions. */
export class TopicLookout {
  readonly #world: World;
  readonly #host: Host;
  readonly #onChange: () => void;
  readonly #refresh: Deadline;
  readonly #startedMs: number;
  #assigned: { sizes: ReadonlyMap<string, number>; topics: ReadonlySet<string> } | undefined;

  constructor(world: World, host: Host, onChange: () => void) {
    this.#world = world;
    this.#host = host;
    this.#onChange = onChange;
    this.#startedMs = host.process.nowMs;
    this.#refresh = new Deadline(host.process, () => this.check());
  }

  /** A leader assigns by the partition counts that it knows, and from then on looks out for more. */
  leadIfAsked({ protocol, members, skipAssignment }: Joined): Assignments | undefined {
    if (!members) return undefined;
    const { plan, process } = this.#host;
    const sizes = this.#world.topics.sizesAt(
      plan.settings.profile.play?.refreshesToLead ? process.nowMs : this.#refreshedAtMs(),
    );
    this.watch([...members.values()], sizes);
    return skipAssignment ? undefined : lead(this.#world, plan, protocol, members, sizes);
  }

  watch(subscriptions: Pick<Subscription, 'topics'>[], sizes: ReadonlyMap<string, number>): void {
    this.#assigned = { sizes, topics: new Set([...new Set(subscriptions.map(({ topics }) => topics))].flat()) };
    this.#schedule();
  }

  stop(): void {
    this.#assigned = undefined;
  }

  check(): void {
    const assigned = this.#assigned;
    if (!assigned) return;
    this.#schedule();
    const sizes = this.#world.topics.sizesAt(this.#host.process.nowMs);
    const isSame = (topic: string): boolean => (sizes.get(topic) ?? 0) === (assigned.sizes.get(topic) ?? 0);
    if (sizes !== assigned.sizes && ![...assigned.topics].every(isSame)) this.#onChange();
  }

  get #ageMs(): number {
    // No client asks more often than its retry backoff.
    const ms = this.#host.plan.settings.values['metadata.max.age.ms'];
    return ms < 0 ? Number.MAX_SAFE_INTEGER : Math.max(100, ms);
  }

  #refreshedAtMs(): number {
    const { nowMs } = this.#host.process;
    return nowMs - ((nowMs - this.#startedMs) % this.#ageMs);
  }

  #schedule(): void {
    this.#refresh.setIn(this.#refreshedAtMs() + this.#ageMs + LATENCY_MS - this.#host.process.nowMs);
  }
}
