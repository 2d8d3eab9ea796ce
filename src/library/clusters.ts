import { type ClusterAccess, type Fleet, policyOf } from '../sources/fleet/fleet.ts';
import type { GroupSelection } from '../sources/group-selection.ts';
import { readCommandConfig } from '../sources/live/command-config.ts';
import type { LiveGroups } from '../sources/live/live-groups.ts';

/** Reads the login's files, and makes no connection yet. */
export async function prepareCluster(access: ClusterAccess, timeoutMs: number): Promise<LiveGroups> {
  const { bootstrapServers, commandConfig } = access;
  const boundedMs = Math.min(timeoutMs, 2 ** 30);
  const security = commandConfig ? await readCommandConfig(commandConfig, bootstrapServers, boundedMs) : {};
  // The Kafka client is large, so only what reaches a cluster loads it.
  const { LiveGroups } = await import('../sources/live/live-groups.ts');
  return new LiveGroups(bootstrapServers, security, boundedMs);
}

/** Closes the connections when the work ends, or at once when the signal aborts it. */
export async function usingCluster<Result>(
  groups: LiveGroups,
  work: (groups: LiveGroups) => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  const close = (): void => groups.close();
  signal?.throwIfAborted();
  signal?.addEventListener('abort', close);
  try {
    await groups.logIn();
    return await work(groups);
  } finally {
    signal?.removeEventListener('abort', close);
    close();
  }
}

/** The groups to read of one cluster. In a fleet, a group that is named can be on another. */
export const selectionOn = (fleet: Fleet, { name }: ClusterAccess, selection: GroupSelection): GroupSelection =>
  name === undefined ? selection : selection.amongListed((group) => Boolean(policyOf(fleet, name, group).ignore));
