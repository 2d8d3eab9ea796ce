/** Collects distinct subscriptions, and answers in constant time whether the selected one has a topic. */
export class SubscriptionList {
  readonly subscriptions: number[][] = [];
  readonly #markOf: Int32Array;
  #selected = -1;

  constructor(topicCount: number) {
    this.#markOf = new Int32Array(topicCount).fill(-1);
  }

  /** Starts an empty subscription and selects it. */
  open(): number {
    this.#selected = this.subscriptions.push([]) - 1;
    return this.#selected;
  }

  add(topic: number): void {
    if (this.has(topic)) return;
    this.#markOf[topic] = this.#selected;
    this.subscriptions[this.#selected].push(topic);
  }

  select(subscription: number): void {
    if (subscription === this.#selected) return;
    this.#selected = subscription;
    for (const topic of this.subscriptions[subscription]) this.#markOf[topic] = subscription;
  }

  has(topic: number): boolean {
    return this.#markOf[topic] === this.#selected;
  }
}
