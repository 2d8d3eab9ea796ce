import { Counter, Gauge, Registry } from 'prom-client';
import { mostOf, sumOf } from '../../algorithms/aggregates.ts';
import { groupBy } from '../../algorithms/group-by.ts';
import type { Monitor } from '../../diagnose/monitor/monitor.ts';

export const METRICS_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

/** Built anew for each scrape, so that a group or a topic that is gone leaves no series. What is not known has none either. */
export function metricsOf(monitor: Monitor, nowMs: number): Promise<string> {
  const registers = [new Registry()];
  const gauge = (name: string, help: string, ...labelNames: string[]): Gauge =>
    new Gauge({ name: `kafka_rebalance_${name}`, help, labelNames, registers });
  const statuses = gauge('group_status', "1 for the group's current status.", 'group', 'status');
  const findings = gauge('finding', '1 while a finding is open.', 'group', 'code', 'severity');
  const records = gauge(
    'lag_records',
    "Records between the group's commits and the end of the topic.",
    'group',
    'topic',
  );
  const seconds = gauge('lag_seconds', 'The age of the oldest record that waits for the group.', 'group', 'topic');
  const rebalances = new Counter({
    name: 'kafka_rebalance_rebalances_total',
    help: 'Rebalances since monitor started.',
    labelNames: ['group', 'cause'],
    registers,
  });
  gauge('last_poll_timestamp_seconds', 'When the last poll that saw the cluster ended.').set(
    (monitor.lastPollMs ?? 0) / 1000,
  );

  for (const { group, status, window } of monitor.diagnosisAt(nowMs).groups) {
    statuses.set({ group: String(group), status }, 1);
    for (const [topic, partitions] of groupBy(window?.partitions ?? [], (each) => each.topic)) {
      const labels = { group: String(group), topic };
      if (partitions.every(({ lag }) => lag !== null))
        records.set(
          labels,
          sumOf(partitions, ({ lag }) => lag ?? 0),
        );
      const ageMs = mostOf(partitions, ({ lagMs }) => lagMs ?? undefined) ?? 0;
      if (ageMs > 0 || partitions.every(({ lagMs }) => lagMs !== null)) seconds.set(labels, ageMs / 1000);
    }
  }
  for (const [group, { code, severity }] of monitor.incidents.open)
    findings.set({ group: group ?? '', code, severity }, 1);
  for (const [group, { counts }] of monitor.rebalances.byGroup)
    for (const [cause, total] of counts) rebalances.inc({ group, cause }, total);
  return registers[0].metrics();
}
