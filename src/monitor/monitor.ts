import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Diagnosis } from '../diagnose/doctor/doctor.ts';
import type { FindingEvent } from '../diagnose/monitor/incidents.ts';
import { Monitor } from '../diagnose/monitor/monitor.ts';
import { prepareCluster, selectionOn } from '../library/clusters.ts';
import type { Client } from '../profiles/profile.ts';
import { doubtsAboutReceivers, type Fleet, policyOf } from '../sources/fleet/fleet.ts';
import type { LiveGroups } from '../sources/live/live-groups.ts';
import { type Following, follow } from './follow.ts';
import { Notifier } from './notify/notifier.ts';
import { routesOf } from './routes.ts';
import { type Listen, serve } from './server.ts';
import type { State } from './state-file.ts';
import { StateKeeper, type StatePlace } from './state-keeper.ts';

export interface MonitorOptions extends Omit<Following, 'onPoll' | 'expected'> {
  timeoutMs: number;
  maxLagMs: number | undefined;
  client: Client | undefined;
  listen: Listen;
  state: StatePlace | undefined;
  pageOf(diagnosis: Diagnosis): Promise<string>;
  onEvent(event: FindingEvent): void;
}

/** The state says when its incidents were last seen, which may be out by this much. */
const SAVE_EVERY_MS = 60_000;
/** How long alerts that are under way may hold up the end. The rest are sent after the restart. */
const DRAIN_MS = 2000;

/** Follows each cluster of the fleet by itself. Returns what to call before the process ends. */
export async function startMonitor(fleet: Fleet, options: MonitorOptions): Promise<() => Promise<void>> {
  const { note } = options;
  const clusters: LiveGroups[] = [];
  for (const access of fleet.clusters) clusters.push(await prepareCluster(access, options.timeoutMs));
  const monitors = fleet.clusters.map(
    ({ name }) =>
      new Monitor({ ...options, cluster: name, policyOf: (group) => policyOf(fleet, name, group) }, Date.now()),
  );
  const notifiers = fleet.notify.map((receiver, at) => {
    const name = `receiver ${at + 1} (${receiver.format})`;
    return new Notifier(receiver, {
      onQueueChange: () => keeper?.saveSoon(),
      onTrouble: (why) => note(why ? `An alert did not reach ${name}: ${why}.` : `Alerts reach ${name} again.`),
    });
  });
  const stateNow = (): State => ({
    clusters: monitors.map(({ cluster, incidents, membersNeeded }) => ({
      name: cluster,
      ...incidents.stored,
      sizes: membersNeeded.stored,
    })),
    receivers: Object.fromEntries(notifiers.map(({ key, stored }) => [key, stored])),
  });
  const keeper = options.state && new StateKeeper(options.state, stateNow, note);
  const before = await keeper?.load();
  for (const { name, sizes, ...stored } of before?.clusters ?? []) {
    const monitor = monitors.find(({ cluster }) => cluster === name);
    monitor?.incidents.restore(stored, Date.now());
    monitor?.membersNeeded.restore(sizes);
  }

  const server = await serve(routesOf(monitors, notifiers, options.pageOf), options.listen, options.onFault);
  const { address, port, family } = server.address() as AddressInfo;
  note(`Serving on http://${family === 'IPv6' ? `[${address}]` : address}:${port}/`);
  for (const doubt of doubtsAboutReceivers(fleet)) note(doubt);
  const open = monitors
    .flatMap((monitor) => monitor.openEvents(Date.now()))
    .map((each) => withLink(each, fleet.pageUrl));
  for (const event of open) options.onEvent({ ...event, resumed: true });
  for (const notifier of notifiers)
    notifier.start(before?.receivers[notifier.key] ?? { undelivered: [], open: [] }, open);

  let savedMs = Date.now();
  const onPoll = (found: FindingEvent[]): void => {
    const events = found.map((each) => withLink(each, fleet.pageUrl));
    for (const event of events) options.onEvent(event);
    for (const notifier of notifiers) notifier.tell(events);
    if (events.length === 0 && Date.now() - savedMs < SAVE_EVERY_MS) return;
    savedMs = Date.now();
    void keeper?.save();
  };
  for (const [at, access] of fleet.clusters.entries()) {
    clusters[at].hideAddresses();
    void follow(clusters[at], monitors[at], {
      ...options,
      selection: selectionOn(fleet, access, options.selection),
      expected: () =>
        options.selection.named.filter((id) => monitors.every((each) => each === monitors[at] || each.lacks(id))),
      clusters: clusters.length,
      note: (text) => note(access.name === undefined ? text : `Cluster ${access.name}: ${text}`),
      onPoll,
    });
  }
  return async () => {
    await Promise.race([Promise.all(notifiers.map((each) => each.drained())), sleep(DRAIN_MS)]);
    await keeper?.save();
  };
}

function withLink(event: FindingEvent, pageUrl: URL | undefined): FindingEvent {
  if (!pageUrl) return event;
  const url = new URL(pageUrl);
  for (const name of ['group', 'cluster'] as const)
    if (event.group !== null && event[name]) url.searchParams.set(name, event[name]);
  return { ...event, url: url.href };
}
