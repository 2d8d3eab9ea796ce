import { createHash } from 'node:crypto';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { StoredIncidents } from '../diagnose/monitor/incidents.ts';
import type { StoredMembersNeeded } from '../diagnose/monitor/members-needed.ts';
import { fileError } from '../sources/read-text.ts';
import { invalidAt } from '../text/error.ts';
import { isMapping } from '../text/shape.ts';
import type { StoredDeliveries } from './notify/notifier.ts';

const KIND = 'kafka-rebalance monitor state';
const VERSION = 1;

/** What a restart must not lose. It holds no URL and no login. */
export interface State {
  /** Without a fleet file the one cluster has no name. */
  clusters: (StoredIncidents & { name?: string | undefined; sizes: StoredMembersNeeded })[];
  /** By `Notifier.key`. */
  receivers: Record<string, StoredDeliveries>;
}

/** Monitors that differ in any of `identity` get a file each. */
export function defaultStatePath(identity: unknown): string {
  const name = createHash('sha256').update(JSON.stringify(identity)).digest('hex').slice(0, 16);
  return join(
    process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state'),
    'kafka-rebalance',
    `monitor-${name}.json`,
  );
}

/** Refuses any other file, which the first save would destroy. */
export async function readState(path: string): Promise<State | undefined> {
  const text = await readFile(path, 'utf8').catch((error) =>
    error.code === 'ENOENT' ? '' : Promise.reject(fileError(path, error)),
  );
  if (text === '') return undefined;
  const { kind, version, clusters, receivers } = Object(await Promise.resolve(text).then(JSON.parse).catch(Object));
  const isWhole =
    Array.isArray(clusters) &&
    clusters.every((each) => Array.isArray(each?.incidents) && isMapping(each.sizes)) &&
    isMapping(receivers);
  if (kind === KIND && version === VERSION && isWhole) return { clusters, receivers } as State;
  const why =
    kind === KIND && version > VERSION
      ? 'a later release wrote this state file'
      : 'this is not a state file of monitor';
  throw invalidAt(path, undefined, `${why}. Delete it, or give another file with --state.`);
}

/** A crash leaves the file as it was before or after, and never half written. */
export async function writeState(path: string, state: State): Promise<void> {
  const [text, draft] = [JSON.stringify({ kind: KIND, version: VERSION, ...state }), `${path}.new`];
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(draft, text, { mode: 0o600, flush: true });
    await rename(draft, path);
  } catch (error) {
    throw fileError(path, error);
  }
}
