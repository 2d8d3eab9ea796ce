// Kubernetes' HorizontalPodAutoscaler with its default behaviour, on an external metric with an AverageValue target.

export const HPA_PERIOD_MS = 15_000;
const TOLERANCE = 0.1;
/** In one period it adds this many pods or doubles them, whichever is more. */
const MOST_PODS_ADDED = 4;

export class Hpa {
  readonly #most: number;
  readonly #windowMs: number;
  #recommended: { atMs: number; replicas: number }[];

  constructor(replicas: number, most: number, scaleDownWindowMs = 300_000) {
    this.#windowMs = scaleDownWindowMs;
    this.#most = most;
    this.#recommended = [{ atMs: 0, replicas }];
  }

  /** `ratio` is the metric over its target for one pod. */
  replicasAt(atMs: number, current: number, ratio: number): number {
    const replicas = Math.abs(ratio / current - 1) <= TOLERANCE ? current : Math.ceil(ratio);
    this.#recommended = [...this.#recommended.filter((each) => each.atMs > atMs - this.#windowMs), { atMs, replicas }];
    const stable = Math.max(replicas, Math.min(current, Math.max(...this.#recommended.map((each) => each.replicas))));
    return Math.max(1, Math.min(stable, this.#most, Math.max(2 * current, current + MOST_PODS_ADDED)));
  }
}
