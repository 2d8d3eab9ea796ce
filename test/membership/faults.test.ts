import { afterEach, expect, test, vi } from 'vitest';
import { Lease } from '../../src/membership/lease.ts';
import { Membership } from '../../src/membership/membership.ts';
import { planScenario } from '../../src/scenario/plan-scenario.ts';
import { playPlan } from '../../src/simulator/run.ts';
import { dice, seeds } from '../support/random-group.ts';
import { randomScenario } from '../support/random-scenario.ts';
import { checkRun } from '../support/run-checker.ts';

const CALM_MS = 100_000;
const REQUEST_TIMEOUT_MS = 15_000;

/** Until `untilMs` it delays, loses and fails requests and answers, and now and then the coordinator moves. */
function faultyNetwork(seed, untilMs, onSend) {
  const { below, chance, pick } = dice(seed);
  const rate = pick([0.02, 0.1, 0.3]);
  const moves = seeds(below(3))
    .map(() => below(untilMs))
    .map((atMs) => [atMs, Math.min(untilMs, atMs + below(25_000))]);
  const crossesMove = (fromMs, toMs) => moves.some(([start, end]) => start <= toMs && end >= fromMs);
  return (from, serve, onAnswer) => {
    onSend(from);
    const sentMs = from.nowMs;
    const fault =
      sentMs < untilMs && chance(rate) ? pick(['late', 'late answer', 'lost', 'lost answer', 'failed']) : undefined;
    const fail = (afterMs) => from.after(afterMs, () => onAnswer('unreachable'));
    if (fault === 'failed' || crossesMove(sentMs, sentMs)) return fail(5);
    if (fault === 'lost') return fail(REQUEST_TIMEOUT_MS);
    const reply = (answer) => {
      if (fault === 'lost answer' || crossesMove(sentMs, from.nowMs)) fail(pick([5, REQUEST_TIMEOUT_MS]));
      else from.after(fault === 'late answer' ? below(12_000) : 5, () => onAnswer(answer));
    };
    return fault === 'late' ? from.after(below(12_000), () => serve(reply)) : serve(reply);
  };
}

const { poll, take, release } = Membership.prototype;
afterEach(() => {
  Object.assign(Membership.prototype, { poll, take, release });
  vi.restoreAllMocks();
});

/**
 * The simulator tells a member at once that it was dropped. A real one must know by itself, so this also watches that
 * no two memberships ever allow one partition to be read.
 */
function faultsOf(seed) {
  const plan = planScenario(randomScenario(seed, true, 'kafkajs').scenario);
  const faults = [];
  const reading = new Map();
  const processOf = new Map();
  let polled;
  const watch = (self, nowMs) => {
    if (!reading.has(self) || !self.mayRead(nowMs)) return;
    for (const [other, partitions] of reading) {
      if (other === self || !processOf.get(other).alive || !other.mayRead(nowMs)) continue;
      if (partitions.some((each) => reading.get(self).includes(each)))
        faults.push(`at ${nowMs}: two members may read one partition`);
    }
  };
  Object.assign(Membership.prototype, {
    poll(nowMs) {
      polled = this;
      watch(this, nowMs);
      return poll.call(this, nowMs);
    },
    take(nowMs) {
      const partitions = take.call(this, nowMs);
      if (partitions) reading.set(this, [...(reading.get(this) ?? []), ...partitions]);
      watch(this, nowMs);
      return partitions;
    },
    release(partitions) {
      reading.set(
        this,
        reading.get(this).filter((each) => !partitions.has(each)),
      );
      release.call(this, partitions);
    },
  });

  const events = [];
  const network = faultyNetwork(seed, plan.durationMs - CALM_MS, (process) => processOf.set(polled, process));
  const assignment = playPlan(plan, seed, (event) => events.push(event), true, network);
  faults.push(...checkRun(events, events.at(-1).records));

  const states = new Map(events.filter(({ type }) => type === 'state').map((event) => [event.member, event]));
  const running = [...states.values()].filter(({ state }) => state !== 'down');
  if (events.findLast(({ type }) => type === 'rebalance-started').atMs > plan.durationMs - 20_000)
    faults.push('it does not come to rest');
  for (const { member, state, holds } of running) {
    if (state !== 'working' || holds.length !== Object.values(assignment[member] ?? { none: [0] }).flat().length)
      faults.push(`${member} does not read what it was given`);
  }
  const held = running.flatMap(({ holds }) => holds).filter(({ topic }) => topic === 'a').length;
  if (
    held !== 0 &&
    held !== events.findLast(({ type }) => type === 'ends').offsets.filter(({ topic }) => topic === 'a').length
  )
    faults.push('a partition has no owner');
  return faults;
}

// `npm run membership` plays 10,000.
const RUNS = process.env.npm_lifecycle_event === 'membership' ? 10_000 : 500;

test('through a failing network no partition has two readers, and the group comes to rest', {
  timeout: 1_800_000,
}, () => {
  const failed = seeds(RUNS).flatMap((seed) =>
    faultsOf(seed)
      .slice(0, 1)
      .map((fault) => `seed ${seed}: ${fault}`),
  );
  expect(failed).toEqual([]);
});

test('a membership that does not doubt its partitions is caught', () => {
  vi.spyOn(Lease.prototype, 'holdsAt').mockReturnValue(true);
  expect(seeds(200).some((seed) => faultsOf(seed).join().includes('two members may read'))).toBe(true);
});
