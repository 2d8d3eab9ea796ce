/** The one source of chance. The pure layers take a seed, and the entry points draw it here. */
export function freshSeed(): number {
  return Math.floor(Math.random() * 2 ** 31);
}
