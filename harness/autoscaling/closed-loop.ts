// Runs a workload in the simulator while an autoscaler starts and stops its members.

import { seededRandom } from '../../src/algorithms/seeded-random.ts';
import { usesNewProtocol } from '../../src/profiles/settings.ts';
import { plansOf } from '../../src/scenario/plan.ts';
import { planScenario } from '../../src/scenario/plan-scenario.ts';
import type { SimulationEvent } from '../../src/simulator/events.ts';
import { playPlan, type Steer } from '../../src/simulator/run.ts';
import { HPA_PERIOD_MS, Hpa } from './hpa.ts';
import { type Cluster, every, type Signal } from './signals.ts';
import { Waits } from './waits.ts';
import type { Workload } from './workloads.ts';

const POD_START_MS = { least: 20_000, most: 40_000 };
/** Real timers drift. At exactly three commit intervals, the lag would always be read at one point of its sawtooth. */
const PERIOD_MS = HPA_PERIOD_MS + 370;

export interface Outcome {
  /** Without those in which the group forms. */
  rebalances: number;
  /** A pod counts from when it is asked for. */
  memberHours: number;
  meanWaitMs: number;
  p99WaitMs: number;
}

export function runScaled(
  { scenario, partitions, trouble }: Workload,
  signal: Signal,
  scaleDownWindowMs?: number,
): Outcome {
  const plan = planScenario(scenario);
  const [waits, random, first] = [new Waits(), seededRandom(plan.seed), plansOf(plan)];
  const pods = first.map(({ id }) => ({ id, isStarted: true }));
  const hpa = new Hpa(pods.length, partitions, scaleDownWindowMs);
  let [rebalances, podMs, started] = [0, 0, 0];
  let listen: (event: SimulationEvent) => void;

  const steer: Steer = ({ clock, topics: { all } }, play) => {
    // The simulator has no failing records, so only the commit that the brokers show is held still.
    let stuckAt: number | undefined;
    if (trouble?.kind === 'stuck') {
      clock.at(trouble.fromMs, () => (stuckAt = all[0].committed));
      clock.at(trouble.toMs, () => (stuckAt = undefined));
    }
    const offsets: Cluster['offsets'] = () =>
      all.map((each, partition) => ({
        partition,
        commit: (partition === 0 ? stuckAt : undefined) ?? each.committed ?? 0,
        end: each.endAt(clock.nowMs),
      }));
    const { onEvent, read } = signal({ clock, type: usesNewProtocol(plan.settings) ? 'consumer' : 'classic', offsets });
    const addPod = (): void => {
      const pod = { id: `pod-${++started}`, isStarted: false };
      pods.push(pod);
      clock.at(clock.nowMs + POD_START_MS.least + random() * (POD_START_MS.most - POD_START_MS.least), () => {
        pod.isStarted = pods.includes(pod);
        if (pod.isStarted) play({ type: 'join', atMs: clock.nowMs, plan: { ...first[0], id: pod.id } });
      });
    };
    every(clock, 0, HPA_PERIOD_MS, () =>
      waits.mark(
        clock.nowMs,
        offsets().map(({ end }) => end),
      ),
    );
    every(clock, PERIOD_MS, PERIOD_MS, () => {
      podMs += pods.length * PERIOD_MS;
      const replicas = hpa.replicasAt(clock.nowMs, pods.length, read() ?? pods.length);
      while (pods.length < replicas) addPod();
      for (const { id, isStarted } of pods.splice(replicas))
        if (isStarted) play({ type: 'leave', atMs: clock.nowMs, member: id });
    });
    // No number of members helps the troubled partition, and its waits would hide those of the others.
    const addWait = (partition: number, to: number): void => {
      if (!trouble || partition > 0) waits.add(clock.nowMs, partition, to, all[partition].endAt(clock.nowMs));
    };
    listen = (event) => {
      if (event.type === 'handled') addWait(event.from.number, event.from.offset + event.records);
      else if (event.type === 'ends') for (const { number, offset } of event.offsets) addWait(number, offset);
      else onEvent?.(event);
      if (event.type === 'rebalance-started' && event.atMs >= HPA_PERIOD_MS) rebalances++;
    };
  };
  playPlan(plan, plan.seed, (event) => listen?.(event), true, undefined, steer);
  return { rebalances, memberHours: podMs / 3_600_000, ...waits.figures };
}
