import { Counter, Gauge, Registry } from 'prom-client';
import { mostOf, sumOf } from '../../algorithms/aggregates.ts';
import { groupBy } from '../../algorithms/group-by.ts';
import type { Monitor } from '../../diagnose/monitor/monitor.ts';

export const METRICS_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

/** How it has gone for one receiver of alerts. */
export interface Deliveries {
  format: string;
  failures: number;
  dropped: number;
}

function newMetrics(registry: Registry, ownerLabels: string[]) {
  const define =
    <Metric>(
      Kind: new (definition: { name: string; help: string; labelNames: string[]; registers: Registry[] }) => Metric,
    ) =>
    (name: string, help: string, ...labels: string[]): Metric =>
      new Kind({ name: `kafka_rebalance_${name}`, help, labelNames: ['cluster', ...labels], registers: [registry] });
  const [gauge, counter] = [define(Gauge), define(Counter)];
  return {
    status: gauge('group_status', "1 for the group's current status.", 'group', 'status'),
    info: gauge('group_info', '1, with the labels that the fleet file gives the group.', 'group', ...ownerLabels),
    finding: gauge('finding', '1 while a finding is open.', 'group', 'code', 'severity'),
    lag: gauge('lag_records', "Records between the group's commits and the end of the topic.", 'group', 'topic'),
    age: gauge('lag_seconds', 'The age of the oldest record that waits for the group.', 'group', 'topic'),
    unknown: gauge('lag_unknown_partitions', 'Partitions that lag_records leaves out.', 'group', 'topic'),
    members: gauge('members', 'The members now.', 'group'),
    needed: gauge('members_needed', 'How many members would keep up.', 'group'),
    written: counter('records_in_total', 'Records written since monitor started.', 'group', 'topic'),
    committed: counter('records_out_total', 'Records committed since monitor started.', 'group', 'topic'),
    rebalances: counter('rebalances_total', 'Rebalances since monitor started.', 'group', 'cause'),
    lastPoll: gauge('last_poll_timestamp_seconds', 'When the last poll that saw the cluster ended.'),
    failures: counter('notification_failures_total', 'Attempts to deliver alerts that failed.', 'receiver', 'format'),
    dropped: counter('notifications_dropped_total', 'Alerts that were given up.', 'receiver', 'format'),
  };
}

/** Built anew for each scrape, so that a group or a topic that is gone leaves no series. What is not known has none either. */
export function metricsOf(monitors: Monitor[], receivers: Deliveries[], nowMs: number): Promise<string> {
  const diagnoses = monitors.map((monitor) => monitor.diagnosisAt(nowMs));
  const ownerLabels = new Set(
    diagnoses.flatMap(({ groups }) => groups.flatMap(({ labels = {} }) => Object.keys(labels))),
  );
  const registry = new Registry();
  const metrics = newMetrics(registry, [...ownerLabels]);

  for (const [at, monitor] of monitors.entries()) {
    const cluster = monitor.cluster === undefined ? {} : { cluster: monitor.cluster };
    metrics.lastPoll.set(cluster, monitor.hasToldAll ? (monitor.lastPollMs ?? 0) / 1000 : 0);
    for (const { group: id, labels, status, window } of diagnoses[at].groups) {
      const own = { ...cluster, group: String(id) };
      metrics.status.set({ ...own, status }, 1);
      if (labels) metrics.info.set({ ...own, ...labels }, 1);
      if (!window) continue;
      metrics.members.set(own, window.members.length);
      const needed = monitor.membersNeeded.byGroup.get(own.group);
      if (needed !== undefined) metrics.needed.set(own, needed);
      for (const [topic, partitions] of groupBy(window.partitions, (each) => each.topic)) {
        const ofTopic = { ...own, topic };
        const unknown = partitions.filter(({ lag }) => lag === null).length;
        if (unknown > 0) metrics.unknown.set(ofTopic, unknown);
        if (unknown < partitions.length)
          metrics.lag.set(
            ofTopic,
            sumOf(partitions, ({ lag }) => lag ?? 0),
          );
        const ageMs = mostOf(partitions, ({ lagMs }) => lagMs ?? undefined);
        // Zero would be false where records wait whose age is not known.
        if (ageMs || (ageMs === 0 && partitions.every(({ lag, lagMs }) => !lag || lagMs !== null)))
          metrics.age.set(ofTopic, ageMs / 1000);
        const counts = monitor.records.byGroup.get(own.group)?.get(topic);
        metrics.written.inc(ofTopic, counts?.written ?? 0);
        metrics.committed.inc(ofTopic, counts?.committed ?? 0);
      }
    }
    for (const { group, told, isPastLimit } of monitor.incidents.stored.incidents)
      for (const { code, severity } of isPastLimit ? [told, { code: 'lag-too-old', severity: 'error' }] : [told])
        metrics.finding.set({ ...cluster, group: group ?? '', code, severity }, 1);
    for (const [group, { counts }] of monitor.rebalances.byGroup)
      for (const [cause, total] of counts) metrics.rebalances.inc({ ...cluster, group, cause }, total);
  }
  for (const [at, { format, failures, dropped }] of receivers.entries()) {
    metrics.failures.inc({ receiver: at + 1, format }, failures);
    metrics.dropped.inc({ receiver: at + 1, format }, dropped);
  }
  return registry.metrics();
}
