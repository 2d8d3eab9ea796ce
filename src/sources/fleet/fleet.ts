import type { GroupPolicy } from '../../diagnose/doctor/input.ts';
import { matches } from '../group-selection.ts';

export type Labels = Record<string, string>;

export interface ClusterAccess {
  /** Undefined without a fleet file. */
  name?: string | undefined;
  bootstrapServers: string;
  commandConfig?: string | undefined;
}

export interface GroupEntry extends GroupPolicy {
  match: string;
  cluster?: string | undefined;
  ignore?: boolean | undefined;
}

export const FORMATS = ['json', 'slack', 'alertmanager'] as const;

export interface Receiver {
  /** A secret. */
  url: URL;
  format: (typeof FORMATS)[number];
  /** It is told only of groups that have all of these. */
  labels: Labels;
  /** The lowest that it is told of. */
  severity: 'error' | 'warning';
}

/** The clusters to watch, what is expected of their groups, and whom to tell. */
export interface Fleet {
  clusters: ClusterAccess[];
  groups: GroupEntry[];
  notify: Receiver[];
  /** Where people reach monitor's page. */
  pageUrl?: URL | undefined;
}

export const fleetOfOne = (cluster: ClusterAccess): Fleet => ({ clusters: [cluster], groups: [], notify: [] });

export const appliesTo = (entry: GroupEntry, cluster: string | undefined, group: string): boolean =>
  (entry.cluster ?? cluster) === cluster && matches(entry.match, group);

/** Every entry that matches applies, and a later one wins. */
export function policyOf({ groups }: Fleet, cluster: string | undefined, group: string): Omit<GroupEntry, 'match'> {
  const entries = groups.filter((entry) => appliesTo(entry, cluster, group));
  const last = <Key extends keyof GroupEntry>(key: Key): GroupEntry[Key] | undefined =>
    entries.findLast((entry) => entry[key] !== undefined)?.[key];
  return {
    maxLagMs: last('maxLagMs'),
    runsEveryMs: last('runsEveryMs'),
    ignore: last('ignore'),
    labels: cluster === undefined ? undefined : Object.assign({}, ...entries.map(({ labels }) => labels)),
  };
}

/** A slip in a receiver's labels would silence it for ever. It is no error, since a team's receiver can come before its groups. */
export function doubtsAboutReceivers({ groups, notify }: Fleet): string[] {
  const isGiven = ([name, pattern]: [string, string]): boolean =>
    ['cluster', 'group'].includes(name) ||
    groups.some(({ labels = {} }) => Object.hasOwn(labels, name) && matches(pattern, labels[name]));
  return notify.flatMap(({ labels }, at) => {
    const [name] = Object.entries(labels).find((label) => !isGiven(label)) ?? [];
    return name
      ? `Receiver ${at + 1} can get no alert, since no entry under groups gives the label ${name} the value that it asks for.`
      : [];
  });
}
