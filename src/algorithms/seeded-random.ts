/** Numbers in [0, 1) that repeat with the seed: a counter put through an integer mixer. */
export function seededRandom(seed: number): () => number {
  let counter = mix(seed | 0) ^ Math.floor(seed / 2 ** 32);
  return () => {
    counter = (counter + 0x9e3779b9) | 0;
    return (mix(counter) >>> 0) / 2 ** 32;
  };
}

function mix(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

/** A fraction in [0, 1) such that any run of consecutive indexes covers the range evenly. */
export function stagger(index: number): number {
  return (Math.imul(index, 0x9e3779b9) >>> 0) / 2 ** 32;
}
