import type { Assignor } from '../assignors/assignor.ts';
import { usesTraffic } from '../assignors/strategies.ts';
import { asCosts, asFactor } from '../group/read-traffic.ts';
import type { Estimate } from '../group/traffic.ts';
import { heirsAmong, LoadPolicy } from '../membership/load-policy.ts';
import { type LeaderInput, leadGroup } from '../protocol/lead.ts';
import { decodeEstimate, decodeLoadUserData, encodeEstimate, encodeLoadUserData } from '../protocol/load-data.ts';
import { decodeAssignment, decodeSubscription, encodeAssignment } from '../protocol/messages.ts';
import { KafkaRebalanceError } from '../text/error.ts';
import { type LoadListener, LoadWatch, type Probe } from './load-watch.ts';

/** For `load-aware`, and custom assignors that take traffic. */
export interface LoadOptions {
  /** This member's relative speed. The default is 1. */
  capacity?: number | undefined;
  /** Relative work per record, by topic. The leader's counts, so give all members the same. */
  cost?: Readonly<Record<string, number>> | undefined;
  /** How far the busiest member may be above the best before anything moves. The default is 0.1. */
  tolerance?: number | undefined;
}

export interface LoadTerms {
  capacity: number;
  cost: ReadonlyMap<string, number>;
}

export const loadTermsOf = ({ capacity = 1, cost }: LoadOptions): LoadTerms => ({
  capacity: asFactor(capacity, ['capacity']),
  cost: asCosts(cost),
});

/** A consumer's part in a strategy that goes by traffic: it states its capacity, keeps rates for the next leader, and may lead. */
export class LoadRole {
  readonly #terms: LoadTerms;
  #policy: LoadPolicy | undefined;
  #watch: LoadWatch | undefined;
  #handed: Uint8Array | null = null;

  constructor(terms: LoadTerms) {
    this.#terms = terms;
  }

  userData(remembered: Uint8Array | null): Uint8Array {
    return encodeLoadUserData({ capacity: this.#terms.capacity, remembered, handed: this.#handed });
  }

  /** `leadGroup`, with the traffic. */
  lead(input: LeaderInput & { strategy: Assignor }, ownId: string | undefined): ReturnType<typeof leadGroup> {
    if (!usesTraffic(input.strategy)) return leadGroup(input);
    this.#policy ??= new LoadPolicy(this.#terms.cost);
    const strategy = this.#policy.leading(
      input.strategy,
      performance.now(),
      this.#policy.estimate ?? inheritance(input),
    );
    const assignments = leadGroup({ ...input, strategy });
    const userData = this.#policy.estimate && encodeEstimate(this.#policy.estimate);
    const heirs = userData
      ? heirsAmong(
          assignments.map(({ id }) => id),
          ownId,
        )
      : [];
    return assignments.map(({ id, assignment }) => ({
      id,
      assignment: heirs.includes(id) ? encodeAssignment({ ...decodeAssignment(assignment), userData }) : assignment,
    }));
  }

  onAssignment(bytes: Uint8Array): void {
    this.#handed = decodeAssignment(bytes).userData;
  }

  /** After each rebalance, with the strategy if this member now leads. */
  onStable(leadsWith: Assignor | undefined, probe: Probe, listener: LoadListener): void {
    this.pause();
    this.#policy = leadsWith && usesTraffic(leadsWith) ? (this.#policy ?? new LoadPolicy(this.#terms.cost)) : undefined;
    if (leadsWith && this.#policy) this.#watch = new LoadWatch(this.#policy, leadsWith, probe, listener);
  }

  /** When it joins or stops. */
  pause(): void {
    this.#watch?.stop();
  }
}

/** The newest rates that a member was handed. */
function inheritance({ members }: LeaderInput): Estimate | undefined {
  const offers = members.flatMap(({ metadata }) => {
    try {
      const { userData, generation } = decodeSubscription(metadata);
      const { handed } = decodeLoadUserData(userData);
      return handed?.length ? { generation, estimate: decodeEstimate(handed) } : [];
    } catch (error) {
      if (error instanceof KafkaRebalanceError) return [];
      throw error;
    }
  });
  return offers.sort((left, right) => right.generation - left.generation)[0]?.estimate;
}
