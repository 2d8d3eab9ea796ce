import { dice, seeds } from './random-group.ts';

/** Topics, and who is in the group after each of a few changes. One-letter ids hash in their own order. */
export function alikeHistory(seed, { oneAtATime = false } = {}) {
  const { below, chance, pick } = dice(seed);
  const topics = Object.fromEntries(seeds(1 + below(4)).map((at) => [`t${at}`, 5 + below(8)]));
  const all = [...'abcde'];
  const steps = [oneAtATime ? [pick(all)] : all.filter((id) => id === 'c' || chance(0.4))];
  while (steps.length < 5) {
    const last = steps.at(-1);
    const changed = new Set(seeds(oneAtATime ? 1 : 1 + below(2)).map(() => pick(all)));
    const next = all.filter((id) => last.includes(id) !== changed.has(id));
    if (next.length > 0) steps.push(next);
  }
  return { topics, steps };
}

export const groupAfter = (topics, ids, before) => ({
  topics,
  members: ids.map((id) => ({ id, owned: before[id], generation: 1 })),
});
