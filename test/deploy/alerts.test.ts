import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import { describe, expect, inject, test } from 'vitest';
import { scratchFile } from '../support/cli.ts';

/** What a monitor shows in one minute. `poll` is when it last read the cluster, and 0 while it starts. */
const STATES = {
  ok: (now) => ({ up: 1, poll: now, status: 'ok' }),
  error: (now) => ({ up: 1, poll: now, status: 'stalled', finding: 'error' }),
  warning: (now) => ({ up: 1, poll: now, status: 'stalled', finding: 'warning' }),
  ignoring: (now) => ({ up: 1, poll: now }),
  starting: () => ({ up: 1, poll: 0, status: 'ok' }),
  blind: (_, poll) => ({ up: 1, poll, status: 'unknown' }),
  down: () => ({ up: 0 }),
  gone: () => ({}),
};

/** Turns 'ok 2, down 1' into ['ok', 'ok', 'down']. */
const minutesOf = (course) =>
  course.split(', ').flatMap((part) => Array(Number(part.split(' ')[1])).fill(part.split(' ')[0]));

const selector = (name, labels) =>
  `${name}{${Object.entries(labels).flatMap(([key, value]) => (value ? `${key}="${value}"` : []))}}`;

/** As in Prometheus, a series that a scrape lacks goes stale at once. */
const seriesOf = (name, labels, values) => ({
  series: selector(name, { job: 'kafka-rebalance', ...labels }),
  values: values.map((value) => value ?? 'stale').join(' '),
});

function scrapesOf({ course, instance, cluster, group = 'billing' }) {
  let lastPoll = 0;
  const minutes = minutesOf(course).map((state, minute) => {
    const shown = STATES[state](minute * 60 + 1, lastPoll);
    lastPoll = shown.poll ?? lastPoll;
    return shown;
  });
  const each = (name, labels, read) => seriesOf(name, { instance, ...labels }, minutes.map(read));
  const flag = (name, labels, holds) => each(name, { cluster, group, ...labels }, (at) => (holds(at) ? 1 : undefined));
  return [
    each('up', {}, ({ up }) => up),
    each('kafka_rebalance_last_poll_timestamp_seconds', { cluster }, ({ poll }) => poll),
    ...['ok', 'stalled', 'unknown'].map((status) =>
      flag('kafka_rebalance_group_status', { status }, (at) => group && at.status === status),
    ),
    ...['error', 'warning'].map((severity) =>
      flag('kafka_rebalance_finding', { code: 'stalled', severity }, (at) => at.finding === severity),
    ),
  ];
}

function promtool(unitTest) {
  const file = { rule_files: [resolve('examples/alerts.yml')], tests: [{ interval: '1m', ...unitTest }] };
  const path = scratchFile('rules.yml', JSON.stringify(file));
  const { status, stdout, stderr } = spawnSync('promtool', ['test', 'rules', path], { encoding: 'utf8' });
  expect(status, stdout + stderr).toBe(0);
}

/** In every minute of `course`, exactly the alert that it names fires, or none. */
function expectAlerts(input_series, course) {
  const promql_expr_test = minutesOf(course).map((name, minute) => ({
    expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
    eval_time: `${minute}m`,
    exp_samples:
      name === 'none' ? [] : name.split('+').map((each) => ({ labels: `{alertname="${NAMES[each]}"}`, value: 1 })),
  }));
  promtool({ input_series, promql_expr_test });
}

const NAMES = {
  error: 'KafkaGroupError',
  warning: 'KafkaGroupWarning',
  blind: 'KafkaMonitorCannotSeeCluster',
  down: 'KafkaMonitorDown',
  failing: 'KafkaMonitorCannotNotify',
  dropped: 'KafkaMonitorDroppedAlerts',
};

/** A behaviour, the course of each monitor of one cluster, and the alerts. */
const CASES = [
  ['an error fires and clears at once', ['ok 2, error 3, ok 2'], 'none 2, error 3, none 2'],
  ['failed scrapes keep an alert', ['error 2, down 4, error 1, down 1, ok 2'], 'error 8, none 2'],
  ['a failed scrape revives no closed finding', ['error 2, ok 1, down 2, starting 1, ok 1'], 'error 2, none 5'],
  ['a restart keeps an alert', ['error 2, down 1, starting 3, error 2, ok 1'], 'error 8, none 1'],
  ['a new address keeps an alert', ['error 2, gone 8', 'gone 4, starting 2, error 2, ok 2'], 'error 8, none 2'],
  [
    'a successor that ignores the group clears it',
    ['error 2, gone 4', 'gone 3, starting 1, ignoring 2'],
    'error 4, none 2',
  ],
  ['a second replica doubles no alert', ['error 4, ok 2', 'gone 1, starting 1, error 2, ok 2'], 'error 4, none 2'],
  ['a replica clears the alert of one that is down', ['error 2, down 4', 'error 4, ok 2'], 'error 4, none 2'],
  ['a blind replica clears nothing', ['ok 1, error 1, down 2, error 1', 'ok 1, blind 4'], 'none 1, error 4'],
  ['a monitor of other groups clears nothing', ['error 2, down 2, error 1', 'ignoring 5'], 'error 5'],
  ['an alert outlasts its monitor by an hour', ['error 1, down 59'], 'error 6, error+down 54'],
  [
    "a warning's wait goes on over a failed scrape and a new address",
    ['warning 3, down 1, warning 3, gone 12', 'gone 8, starting 2, warning 7, ok 2'],
    'none 15, warning 2, none 2',
  ],
  ['one dead monitor of two alerts', ['ok 12', 'ok 2, down 8, ok 2'], 'none 7, down 3, none 2'],
  ['the only monitor alerts once when it dies', ['ok 2, down 8, starting 2, ok 2'], 'none 7, down 3, none 4'],
  ['the only monitor alerts once when its target goes', ['ok 2, gone 10'], 'none 7, down 5'],
  ['having no monitor at all alerts', ['gone 7'], 'none 5, down 2'],
  ['a replica that is taken away does not alert', ['ok 12', 'ok 2, gone 10'], 'none 12'],
  // promtool's clock begins at 0, so a timestamp of 0 looks old only after two minutes.
  ['a start of four minutes does not alert', ['gone 2, starting 4, ok 4'], 'none 10'],
  ['a restart at a new address does not alert', ['ok 2, gone 10', 'gone 3, starting 3, ok 6'], 'none 12'],
  ['a start that never reads the cluster alerts', ['gone 2, starting 7, ok 1'], 'none 6, blind 3, none 1'],
  [
    'a lost cluster alerts over failed scrapes',
    ['ok 2, blind 3, down 1, blind 3, down 4, ok 1'],
    'none 7, blind 6, none 1',
  ],
  [
    'a lost cluster alerts over a new address',
    ['ok 2, blind 7, gone 7', 'gone 13, starting 2, ok 1'],
    'none 7, blind 8, none 1',
  ],
  ['two blind replicas alert once', ['ok 2, blind 7', 'ok 2, blind 7'], 'none 7, blind 2'],
  ['a healthy monitor hides no blind one', ['ok 2, blind 6, down 1, blind 1', 'ok 10'], 'none 7, blind 3'],
];

describe.runIf(inject('tools').prometheus)('examples/alerts.yml', () => {
  describe.each(['prod', ''])('with the cluster label "%s"', (cluster) => {
    test.each(CASES)('%s', (_, courses, alerts) => {
      const series = courses.flatMap((course, index) => scrapesOf({ course, instance: `pod-${index}`, cluster }));
      expectAlerts(series, alerts);
    });
  });

  const staging = scrapesOf({ course: 'ok 70', instance: 'b', cluster: 'staging' });
  const prod = (course, group) => scrapesOf({ course, instance: 'a', cluster: 'prod', group });

  test("a cluster whose monitor is no longer a target alerts, and keeps its finding, beside another's", () => {
    expectAlerts([...prod('error 2, gone 8'), ...staging], 'error 7, error+down 3');
  });

  test('a removed cluster stops alerting after an hour', () => {
    const promql_expr_test = [{ expr: 'ALERTS', eval_time: '65m', exp_samples: [] }];
    promtool({ input_series: [...prod('error 2, gone 68'), ...staging], promql_expr_test });
  });

  test('a finding about the cluster is kept over a restart', () => {
    expectAlerts(prod('error 2, down 1, starting 1, error 1, ok 1', ''), 'error 5, none 1');
  });

  test.each([
    ['prod', 'billing', 'Consumer group billing (prod): stalled'],
    ['', 'billing', 'Consumer group billing: stalled'],
    ['prod', '', 'The cluster (prod): stalled'],
  ])('an alert for "%s" and "%s" names them, and not the monitor', (cluster, group, summary) => {
    const about = { ...(cluster && { cluster }), ...(group && { group }) };
    const exp_labels = { job: 'kafka-rebalance', ...about, code: 'stalled', severity: 'warning', urgency: 'ticket' };
    const exp_alerts = [{ exp_labels, exp_annotations: { summary } }];
    promtool({
      input_series: scrapesOf({ course: 'warning 17', instance: 'a', cluster, group }),
      alert_rule_test: [{ eval_time: '16m', alertname: 'KafkaGroupWarning', exp_alerts }],
    });
  });

  test.each([
    ['one failed delivery does not alert', 'notification_failures', ['0 0 1+0x20'], 'none 20'],
    [
      'failures alert over a new address',
      'notification_failures',
      ['0+1x8 stale', '_x10 0+1x10'],
      'none 16, failing 4',
    ],
    ['a dropped alert alerts once', 'notifications_dropped', ['0 0 1+0x5', '0 0 1+0x5'], 'none 2, dropped 5'],
  ])('%s', (_, name, counters, alerts) => {
    const series = counters.map((values, index) =>
      seriesOf(`kafka_rebalance_${name}_total`, { instance: `pod-${index}`, receiver: '1', format: 'slack' }, [values]),
    );
    expectAlerts([...staging, ...series], alerts);
  });
});
