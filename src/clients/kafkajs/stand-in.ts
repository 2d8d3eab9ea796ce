import { encodeAssignment } from '../../protocol/messages.ts';
import { listsOf, type PartitionKey } from '../rebalance-report.ts';
import { asBuffer } from '../topic-layout.ts';
import type { Driver } from './driver.ts';
import { failureOf, isOut, type KafkaJsError, mustRejoin, unreachable } from './errors.ts';
import type { Coordinator, GroupAssignment, JoinReply } from './link.ts';

const RETRY_MS = 50;
const PASSING_REFUSALS = ['NOT_COORDINATOR_FOR_GROUP', 'GROUP_COORDINATOR_NOT_AVAILABLE', 'GROUP_LOAD_IN_PROGRESS'];

/** What KafkaJS takes for its coordinator, for the length of one membership. */
export class StandIn {
  readonly #driver: Driver;
  /** What KafkaJS reads, and the join that it was told of. A new object after each stop. */
  #term: { partitions: PartitionKey[]; joined: JoinReply; isAdopted: boolean } | undefined;
  /** A join of which KafkaJS is to be the leader. */
  #toLead: { joined: JoinReply; resolve(assignment: GroupAssignment): void } | undefined;
  /** One after another, so that one that is sent again cannot undo a later one. */
  #commits: Promise<unknown> = Promise.resolve();

  constructor(driver: Driver) {
    this.#driver = driver;
  }

  /** The same object for as long as fetched records may be handled. */
  get tenure(): object | undefined {
    const nowMs = performance.now();
    this.#driver.membership.madeProgress(nowMs);
    return this.#term?.isAdopted && this.#driver.membership.mayRead(nowMs) ? this.#term : undefined;
  }

  /** KafkaJS can fail between its sync and this, and then goes back to fetching its old partitions. */
  onAdopted(): void {
    if (this.#term) this.#term.isAdopted = true;
  }

  /** Has KafkaJS assign, since only it can run an assigner that is not ours. */
  leadThroughKafkaJs(joined: JoinReply): Promise<GroupAssignment> {
    return new Promise((resolve) => {
      this.#toLead = { joined, resolve };
    });
  }

  /** KafkaJS has stopped and committed. */
  async joinGroup(): Promise<JoinReply> {
    await this.#commits;
    this.#term = undefined;
    this.#driver.membership.stopped();
    this.#driver.pump();
    await this.#until(() => this.#mustLead() || this.#take());
    return this.#toLead?.joined ?? { ...(this.#driver.joined as JoinReply), members: [] };
  }

  /** One fetcher wants to join while the others read on. That can be no release, so it gets what it has. */
  joinGroupWhileReading(): JoinReply | undefined {
    return this.#term && { ...this.#term.joined, leaderId: '', members: [] };
  }

  async syncGroup({
    generationId,
    groupAssignment,
  }: {
    generationId: number;
    groupAssignment: GroupAssignment;
  }): Promise<object> {
    if (!this.#term) {
      if (this.#toLead?.joined.generationId === generationId) {
        this.#toLead.resolve(groupAssignment);
        this.#toLead = undefined;
      }
      const isOutdated = (): boolean => this.#driver.joined?.generationId !== generationId || this.#mustLead();
      await this.#until(() => isOutdated() || this.#take());
    }
    if (!this.#term) throw mustRejoin();
    return { memberAssignment: asBuffer(encodeAssignment({ partitions: listsOf(this.#term.partitions) })) };
  }

  /** Holds KafkaJS between two messages while its partitions may be another's. */
  async heartbeat(): Promise<void> {
    const { membership, terms } = this.#driver;
    const giveUpMs = performance.now() + terms.sessionMs;
    membership.heartbeatNow();
    for (;;) {
      const isSure = this.tenure !== undefined;
      this.#driver.pump();
      if (this.#driver.ended) throw this.#driver.ended;
      if (!this.#term?.isAdopted || membership.mustStop || performance.now() >= giveUpMs) throw mustRejoin();
      if (isSure) return;
      await this.#driver.changed();
    }
  }

  /** Under the current generation. One that a rebalance crosses is sent again. */
  offsetCommit(request: object): Promise<unknown> {
    const { membership } = this.#driver;
    const commit = (coordinator: Coordinator): Promise<unknown> => {
      const { memberId, generation: groupGenerationId } = membership.credentials ?? {};
      return coordinator.offsetCommit({ ...request, memberId, groupGenerationId });
    };
    const done = this.#commits.then(() => this.#persist(commit, () => membership.credentials !== undefined));
    this.#commits = done.catch(() => {});
    return done;
  }

  offsetFetch(request: object): Promise<unknown> {
    return this.#persist(
      (coordinator) => coordinator.offsetFetch(request),
      () => true,
    );
  }

  async #persist(send: (coordinator: Coordinator) => Promise<unknown>, isWanted: () => boolean): Promise<unknown> {
    const driver = this.#driver;
    const startedMs = performance.now();
    for (;;) {
      driver.membership.madeProgress(performance.now());
      if (driver.ended) throw driver.ended;
      if (!isWanted()) throw isOut();
      try {
        const coordinator = await driver.link.quick();
        if (isWanted()) return await send(coordinator);
      } catch (thrown) {
        const error = thrown as KafkaJsError;
        const failure = failureOf(error);
        // Any other refusal is about the offsets, and is KafkaJS's to handle.
        if (!failure || (failure === 'unreachable' && error.type && !PASSING_REFUSALS.includes(error.type)))
          throw error;
        const waitedMs = performance.now() - startedMs;
        if (failure === 'unreachable') driver.link.forget();
        if (failure === 'unreachable' && waitedMs >= driver.terms.sessionMs) throw unreachable(error);
        if (waitedMs >= driver.terms.limitMs + driver.terms.sessionMs) throw mustRejoin();
        // A commit has no instance id, so only a heartbeat can tell a member that is out from one that is fenced.
        driver.membership.heartbeatNow();
        driver.pump();
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
  }

  #mustLead(): boolean {
    if (this.#toLead?.joined !== this.#driver.joined) this.#toLead = undefined;
    return this.#toLead !== undefined;
  }

  #take(): boolean {
    const partitions = this.#driver.membership.take(performance.now());
    if (partitions) this.#term = { partitions, joined: this.#driver.joined as JoinReply, isAdopted: false };
    return partitions !== undefined;
  }

  /** With the coordinator away for a session it fails, so that KafkaJS's `retry` and its crash event apply. */
  async #until(isReady: () => boolean): Promise<void> {
    const driver = this.#driver;
    for (;;) {
      if (driver.ended) throw driver.ended;
      if (isReady()) return;
      const { silence } = driver;
      if (silence && silence.forMs >= driver.terms.sessionMs) throw unreachable(silence.error);
      await driver.changed();
    }
  }
}
