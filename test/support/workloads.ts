export const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];

/** One member reads 10 records a second on one partition, can handle 100, and commits every 5 s. */
export const STEADY = { partitions: 1, members: 1, traffic: () => 10, speed: 100, commits: { everySeconds: 5 } };

/** Records at random times, that far apart on average. */
export const everyRecord = (seconds, random) => () => Number(random() < 1 / seconds);
