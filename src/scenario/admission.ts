import { STRATEGY } from '../profiles/keys.ts';
import { usesNewProtocol } from '../profiles/settings.ts';
import type { Path } from '../text/error.ts';
import { invalid } from '../text/error.ts';
import { quoteName } from '../text/words.ts';
import type { MemberPlan } from './plan.ts';

/** The broker refuses a member that shares no strategy with the others, or takes another's instance id. */
export class Admission {
  readonly #listings = new Map<string, number>();
  readonly #present = new Map<string, MemberPlan>();
  readonly #instances = new Map<string, string>();

  get present(): ReadonlyMap<string, MemberPlan> {
    return this.#present;
  }

  admit(plan: MemberPlan, path: Path): void {
    const { id, instanceId, assignors } = plan;
    if (this.#present.has(id)) throw invalid(`${quoteName(id)} is already running at that time. Use another id.`, path);
    // Under the new protocol the broker picks the assignor that most members name.
    const mustShare = this.#present.size > 0 && !usesNewProtocol(plan.settings);
    if (mustShare && !assignors.some(({ name }) => this.#listings.get(name) === this.#present.size)) {
      throw invalid(
        `${STRATEGY} of ${quoteName(id)} has no strategy that all other members list. Add one of theirs.`,
        path,
      );
    }
    if (instanceId && this.#present.has(this.#instances.get(instanceId) ?? '')) {
      throw invalid(
        `two members have the group.instance.id ${quoteName(instanceId)}. Give each its own instanceId.`,
        path,
      );
    }
    if (instanceId) this.#instances.set(instanceId, id);
    this.#present.set(id, plan);
    this.#tally(plan, 1);
  }

  release(plan: MemberPlan): void {
    this.#present.delete(plan.id);
    this.#tally(plan, -1);
  }

  #tally(plan: MemberPlan, change: number): void {
    for (const name of new Set(plan.assignors.map((each) => each.name))) {
      this.#listings.set(name, (this.#listings.get(name) ?? 0) + change);
    }
  }
}
