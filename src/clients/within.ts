export const TOO_LATE = Symbol('too late');

/** Waits for `work`, but no longer than `ms`. It leaves no timer behind to keep the process alive. */
export async function within<Result>(ms: number, work: Promise<Result>): Promise<Result | typeof TOO_LATE> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const late = new Promise<typeof TOO_LATE>((resolve) => {
    timer = setTimeout(resolve, ms, TOO_LATE);
  });
  try {
    return await Promise.race([work, late]);
  } finally {
    clearTimeout(timer);
  }
}

export const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));
