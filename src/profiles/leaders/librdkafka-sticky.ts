import { Heap } from '../../algorithms/heap.ts';
import { cooperativeSticky } from '../../assignors/strategies.ts';
import { type Deal, modelledLeader, notIn } from './alike.ts';

/**
 * Free partitions go to the lightest member, one by one. Then the heaviest members hand theirs over in order of topic
 * name, so a newcomer gets the first topics whole.
 */
const deal: Deal = (group) => {
  const { held } = group;
  const seats = held.length;
  const result = held.map((): number[] => []);
  const loads = held.map((list) => list.length);
  const lightest = new Heap<number>();
  const enter = (seat: number): void => lightest.push(loads[seat] * seats + seat, seat);
  /** Entries from before a member's load changed are passed over. */
  const peek = (): number => {
    while (loads[lightest.leastKey % seats] !== Math.floor(lightest.leastKey / seats)) lightest.pop();
    return lightest.leastKey % seats;
  };
  const shift = (seat: number, change: number): void => {
    loads[seat] += change;
    enter(seat);
  };
  const giveToLightest = (partition: number): void => {
    const seat = peek();
    result[seat].push(partition);
    shift(seat, 1);
  };
  for (const seat of held.keys()) enter(seat);

  const free = notIn(held, group);
  for (const partition of free.length === group.partitions.length ? free : free.reverse()) giveToLightest(partition);

  const turns = held.flatMap((list, seat) =>
    list.map((partition, at) => ({ partition, seat, left: list.length - at })),
  );
  for (const { partition, seat } of turns.sort((a, b) => b.left - a.left || b.seat - a.seat)) {
    if (loads[seat] <= loads[peek()] + 1) result[seat].push(partition);
    else {
      shift(seat, -1);
      giveToLightest(partition);
    }
  }
  return result;
};

export const librdkafkaSticky = modelledLeader(cooperativeSticky, deal, true);
