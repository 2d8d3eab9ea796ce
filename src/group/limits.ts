export const MAX_PARTITIONS = 10_000_000;
export const MAX_MEMBERS = 100_000;
/** Claims in a file beyond one for each partition. */
export const MAX_SURPLUS_CLAIMS = 5_000_000;
export const MAX_FILE_BYTES = 256 * 1024 * 1024;
/** Pairs of a member and a class of topics that it could take. Sticky's memory follows this number. */
export const MAX_PAIRS = 50_000_000;
