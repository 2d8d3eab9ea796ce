import type { Assignor } from '../assignors/assignor.ts';
import { usesTraffic } from '../assignors/strategies.ts';
import type { IndexedGroup } from '../group/indexed-group.ts';
import type { Estimate } from '../group/traffic.ts';
import { heirsAmong, LoadPolicy } from '../membership/load-policy.ts';
import { READ_EVERY_MS } from '../membership/traffic-meter.ts';
import { stepsToAssign } from '../scenario/limits.ts';
import type { ClassicCoordinator } from './classic-coordinator.ts';
import { Deadline } from './clock.ts';
import { indexSubscriptions, type Subscription } from './leader.ts';
import type { Host } from './membership.ts';
import type { Partition } from './partition.ts';
import type { World } from './world.ts';

/** A member's part in a strategy that goes by traffic, with the policy that the plug-ins run. */
export class LoadLookout {
  /** Stands for the user data that goes from a leader to its heirs, and from them to the next. */
  readonly handed: NonNullable<Subscription['handed']> = {};
  readonly #world: World;
  readonly #coordinator: ClassicCoordinator;
  readonly #onShift: () => void;
  readonly #timer: Deadline;
  #policy: LoadPolicy | undefined;
  #assignor: Assignor | undefined;
  #group: IndexedGroup | undefined;

  constructor(world: World, coordinator: ClassicCoordinator, host: Host, onShift: () => void) {
    this.#world = world;
    this.#coordinator = coordinator;
    this.#onShift = onShift;
    this.#timer = new Deadline(host.process, () => this.#look());
  }

  /** After each join, with the strategy if this member leads. */
  onJoined(leadsWith: Assignor | undefined): void {
    this.#assignor = leadsWith && usesTraffic(leadsWith) ? leadsWith : undefined;
    this.#policy = this.#assignor && (this.#policy ?? new LoadPolicy(this.#world.cost));
    this.#group = undefined;
    if (this.#policy) this.#timer.setIn(0);
  }

  pause(): void {
    this.#timer.cancel();
  }

  /** Runs `assign` with the strategy as the policy sets it up. */
  lead<Result>(assignor: Assignor, members: Subscription[], assign: (assignor: Assignor) => Result): Result {
    const policy = this.#policy;
    if (!policy) return assign(assignor);
    const keepers = members.flatMap(({ handed }) => handed ?? []);
    const inherited: Estimate | undefined = keepers.find(({ estimate }) => estimate)?.estimate;
    const result = assign(policy.leading(assignor, this.#world.clock.nowMs, inherited));
    const heirs = heirsAmong(keepers, this.handed);
    for (const keeper of keepers) keeper.estimate = heirs.includes(keeper) ? policy.estimate : undefined;
    return result;
  }

  #look(): void {
    const { clock, topics, spend } = this.#world;
    const { nowMs } = clock;
    this.#timer.setIn(READ_EVERY_MS);
    this.#group ??= this.#describe();
    const group = this.#group;
    if (!group || !this.#policy || !this.#assignor) return;
    const read = new Set(group.subscriptions.flat().map((topic) => group.topicNames[topic]));
    const offsets = (of: (partition: Partition) => number): Map<string, number[]> =>
      new Map([...read].map((topic) => [topic, topics.of(topic).map(of)]));
    spend(stepsToAssign(group.members.length, topics.all.length));
    this.#policy.see({
      atMs: nowMs,
      ends: offsets((partition) => partition.endAt(nowMs)),
      commits: offsets(({ committed = -1 }) => committed),
    });
    if (this.#policy.wantsRebalance(this.#assignor, group, nowMs)) this.#onShift();
  }

  #describe(): IndexedGroup | undefined {
    const { topics, clock } = this.#world;
    if (!this.#coordinator.isStable) return undefined;
    const assignments = this.#coordinator.assignments();
    const standing = this.#coordinator
      .subscriptions()
      .map((each, seat) => ({ ...each, claims: assignments[seat][1], holding: true, generation: 0 }));
    return indexSubscriptions(this.#world, topics.sizesAt(clock.nowMs), standing).group;
  }
}
