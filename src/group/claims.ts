import { NO_GENERATION } from './group.ts';
import type { Owners, Topics } from './topics.ts';
import { NOBODY, unowned } from './topics.ts';

export interface Claims {
  /** The valid owner of each partition. */
  owners: Owners;
  generations: Int32Array;
  /** 1 for a member that is still reading what it claims, 0 for one that only remembers it. */
  holding: Uint8Array;
  /** Claims that are stale, cancelled or no longer subscribed. */
  dropped: { partition: number; member: number }[];
}

/** Marks a tie while remembering one of its members, and so its generation. Its own inverse. */
const tied = (member: number): number => -2 - member;

/** The highest generation wins a partition, and two claims in that generation cancel each other. */
export class ClaimResolver implements Claims {
  readonly owners: Owners;
  readonly generations: Int32Array;
  readonly holding: Uint8Array;
  readonly dropped: Claims['dropped'] = [];

  constructor(topics: Topics, memberCount: number) {
    this.owners = unowned(topics);
    this.generations = new Int32Array(memberCount).fill(NO_GENERATION);
    this.holding = new Uint8Array(memberCount);
  }

  /** Set the member's generation first. */
  claim(partition: number, member: number, subscribed: boolean): void {
    if (!subscribed) this.dropped.push({ partition, member });
    else if (this.owners[partition] === NOBODY) this.owners[partition] = member;
    else this.#dispute(partition, member);
  }

  #dispute(partition: number, member: number): void {
    const standing = this.owners[partition];
    const rival = standing < NOBODY ? tied(standing) : standing;
    if (rival === member) return;
    const lead = this.generations[member] - this.generations[rival];
    if (lead <= 0) this.dropped.push({ partition, member });
    if (lead >= 0 && standing >= 0) this.dropped.push({ partition, member: rival });
    if (lead >= 0) this.owners[partition] = lead > 0 ? member : tied(rival);
  }

  finish(): Claims {
    for (const { partition } of this.dropped) if (this.owners[partition] < NOBODY) this.owners[partition] = NOBODY;
    return this;
  }
}
