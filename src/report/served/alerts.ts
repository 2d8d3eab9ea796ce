// What each kind of receiver is sent.

import type { Finding } from '../../advice/finding.ts';
import type { FindingEvent } from '../../diagnose/monitor/incidents.ts';
import { printable } from '../../text/words.ts';

export interface AlertFormat {
  /** The most events in one request. */
  batch: number;
  /** For a receiver that forgets an alert unless it is sent again. */
  repeatsEveryMs?: number;
  endpointOf?(url: URL): URL;
  bodyOf(events: FindingEvent[], nowMs: number): unknown;
}

/** Alertmanager resolves an alert that was not repeated for this long. It outlasts a restart of monitor. */
const ALERT_LIFE_MS = 15 * 60_000;
/** Alertmanager ignores the end of an active alert unless that is past by its own clock. */
const CLOCK_SKEW_MS = 30_000;
const ALERTS_PATH = '/api/v2/alerts';

function subjectOf({ group, cluster }: FindingEvent): string {
  if (group === null) return cluster === undefined ? 'the cluster' : `cluster ${cluster}`;
  return `group ${group}${cluster === undefined ? '' : ` on ${cluster}`}`;
}

export function lineOf(told: FindingEvent): string {
  const {
    at,
    event,
    group,
    cluster,
    resumed,
    finding: { severity, code, message, fix },
  } = told;
  const where = group === null && cluster === undefined ? '' : ` in ${subjectOf(told)}`;
  const what =
    event === 'closed' ? (told.unresolved ? ', which is no longer followed' : '') : `: ${message} Fix: ${fix}`;
  return printable(`${at} ${event} ${severity} ${code}${where}${resumed ? ', from before the restart' : ''}${what}`);
}

/** With these three escaped, Slack finds no mention and no link in a text. */
const forSlack = (text: string): string =>
  printable(text).replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

function slackMessageOf(told: FindingEvent): unknown {
  const {
    event,
    was,
    url,
    finding: { severity, code, message, fix },
  } = told;
  const lines =
    event === 'closed'
      ? [`${told.unresolved ? 'No longer followed' : 'Resolved'}: ${code} in ${subjectOf(told)}.`]
      : [
          `${severity === 'error' ? 'Error' : 'Warning'}: ${code} in ${subjectOf(told)}.${was ? ` It was the ${was.severity} ${was.code}.` : ''}`,
          message,
          `Fix: ${fix}`,
        ];
  return {
    text: [...lines, ...(url ? [url] : [])].map(forSlack).join('\n'),
    mrkdwn: false,
    link_names: false,
    unfurl_links: false,
  };
}

/** Labels are an alert's identity, so another code or severity ends one alert and begins the next. */
function alertmanagerAlertsOf(events: FindingEvent[], nowMs: number): unknown {
  const alerts = new Map<string, unknown>();
  for (const told of events) {
    const { at, event, cluster, group, labels: ofOwner, incident, was, url, finding } = told;
    const add = ({ code, severity }: Pick<Finding, 'code' | 'severity'>, endsAt: string): void => {
      const labels = {
        ...ofOwner,
        alertname: 'KafkaConsumerGroup',
        cluster,
        group: group ?? undefined,
        code,
        severity,
      };
      const annotations = {
        summary: `${code} in ${subjectOf(told)}`,
        description: finding.message,
        fix: finding.fix,
        incident,
      };
      // A start is by the broker's clock, and Alertmanager refuses one that is after the end.
      const [startsAt] = [finding.from ?? at, at, endsAt].sort();
      alerts.set(JSON.stringify(labels), { labels, annotations, startsAt, endsAt, generatorURL: url });
    };
    const endedAt = new Date(Date.parse(at) - CLOCK_SKEW_MS).toISOString();
    if (was) add(was, endedAt);
    add(finding, event === 'closed' ? endedAt : new Date(nowMs + ALERT_LIFE_MS).toISOString());
  }
  return [...alerts.values()];
}

export const ALERT_FORMATS: Record<'json' | 'slack' | 'alertmanager', AlertFormat> = {
  json: { batch: 1, bodyOf: ([event]) => event },
  slack: { batch: 1, bodyOf: ([event]) => slackMessageOf(event) },
  alertmanager: {
    batch: 200,
    repeatsEveryMs: 60_000,
    endpointOf: (url) =>
      Object.assign(new URL(url), { pathname: url.pathname.replace(/(\/api\/v2(\/alerts)?)?\/*$/, ALERTS_PATH) }),
    bodyOf: alertmanagerAlertsOf,
  },
};
