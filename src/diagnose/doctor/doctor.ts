import { about, type Finding, gravestFirst, type Problem, SEVERITIES } from '../../advice/finding.ts';
import { adviseWriters } from '../../advice/log-only.ts';
import { advise } from '../../advice/offer.ts';
import { act } from '../../advice/remedy.ts';
import { compareNames } from '../../text/words.ts';
import { checkSettings, DEFAULT_RESTART_MS, problemsOf } from '../check.ts';
import { consumersOf, problemsOfGroup } from '../inspect.ts';
import type { ExplainedRebalance } from '../logs/explain.ts';
import { type Case, type Evidence, sortIntoCases } from './cases.ts';
import { estimateRecordMs, settingsNotInForce, withNumbers } from './estimate.ts';
import { examine, STATUSES, type Status } from './examine.ts';
import type { WindowFigures } from './figures.ts';
import { type Clue, joinClues, mayBeSlowWork } from './join.ts';

export interface GroupDiagnosis {
  /** Null where the evidence names none. */
  group: string | null;
  status: Status;
  findings: Finding[];
  /** The time per record that the fixes rest on. */
  processing?: { ms: number; from: 'option' | 'member' | 'timeouts' } | undefined;
  window?: WindowFigures | undefined;
  /** From the logs. */
  rebalances: ExplainedRebalance[];
}

export interface Diagnosis {
  /** The worst first. */
  groups: GroupDiagnosis[];
  findings: Finding[];
}

/** Of a file's remarks, those that say what was not read. */
const isRelevant = ({ severity, code }: Pick<Problem, 'severity' | 'code'>): boolean =>
  severity !== 'info' || code === 'placeholder' || code === 'assumed';

export function diagnose(evidence: Evidence): Diagnosis {
  const { cases, logged, consumers, problems } = sortIntoCases(evidence);
  const gravity = ({ findings }: GroupDiagnosis): number => SEVERITIES.indexOf(findings[0]?.severity ?? 'info');
  const groups = cases
    .map((each) => diagnoseGroup(each, evidence))
    .sort(
      (a, b) =>
        gravity(a) - gravity(b) ||
        STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status) ||
        (b.window?.lagMs ?? 0) - (a.window?.lagMs ?? 0) ||
        compareNames(a.group ?? '', b.group ?? ''),
    );
  const workload = { processingMs: evidence.processingMs, restartMs: DEFAULT_RESTART_MS };
  const findings = [
    ...logged.map(({ problem, writers, hasPlugin }) => adviseWriters(problem, writers, hasPlugin)),
    ...checkSettings({ consumers, doubts: [] }, workload).findings.filter(isRelevant),
    ...problems.map((problem) => advise(problem, [])),
  ];
  return { groups, findings: gravestFirst(findings) };
}

function diagnoseGroup(one: Case, { processingMs, group: asked }: Evidence): GroupDiagnosis {
  const { group, window, logged, consumers, rebalances } = one;
  // A log can have the settings of several starts, and the last ones are in force.
  const consumer =
    consumers.findLast(({ profile, isDump }) => isDump && !profile) ?? consumers.find(({ profile }) => !profile);
  const contradiction = consumer && settingsNotInForce(one, consumer.settings);
  const settings = contradiction ? undefined : consumer?.settings;
  const live = window ? examine(window, { settings, recordMs: processingMs, isNamed: asked !== undefined }) : undefined;
  const recordMs = processingMs ?? live?.recordMs;
  const workload = { processingMs: recordMs, restartMs: DEFAULT_RESTART_MS };
  const isSound = live?.status === 'ok' || live?.status === 'catching-up';
  // The broker's range is only assumed, and members that are in the group have passed it.
  const isAdmitted = window?.looks.some(({ seen }) => seen.members.length > 0) || one.rebalances.length > 0;
  const clues = joinClues(
    [
      ...(contradiction ? [contradiction] : consumer ? problemsOf(consumer, workload) : [])
        .filter((problem) => isRelevant(problem) && !(isAdmitted && problem.code === 'session-outside-broker-range'))
        .map((problem): Clue => ({ from: 'settings', problem })),
      ...logged.map(
        (each): Clue => ({ from: 'logs', problem: isSound ? asPast(each.problem) : each.problem, logged: each }),
      ),
      ...(live?.problems ?? (one.snapshot ? problemsOfGroup(one.snapshot) : [])).map(
        (problem): Clue => ({ from: 'live', problem }),
      ),
    ],
    settings,
  );

  const isSlow = ({ from, problem }: Clue): boolean => from !== 'settings' && mayBeSlowWork(problem, settings);
  const estimateMs =
    settings && recordMs === undefined && clues.some(isSlow)
      ? estimateRecordMs(one, live?.absenceMs, settings)
      : undefined;
  const candidates = settings ? [settings] : consumersOf(window?.snapshot ?? one.snapshot ?? {});
  const findings = clues.map((clue) => {
    const { problem, logged: found } = clue;
    if (!settings && found) return adviseWriters(problem, found.writers, found.hasPlugin);

    return advise(isSlow(clue) && estimateMs ? withNumbers(problem, estimateMs) : problem, candidates);
  });
  const others = consumers.filter((each) => each !== consumer && !(each.isDump && consumer?.isDump));
  const said = new Set(findings.map(({ code }) => code));
  findings.push(
    ...checkSettings({ consumers: others, doubts: [] }, workload).findings.filter(
      (each) => isRelevant(each) && !said.has(each.code),
    ),
  );
  const status = live?.status ?? statusOfFiles(one, clues);
  const ms = recordMs ?? estimateMs;
  const lacking = missingEvidence(one, status, findings, ms !== undefined);
  return {
    group,
    status,
    findings: gravestFirst([...findings, ...lacking.map((problem) => advise(problem, []))]),
    processing:
      ms === undefined
        ? undefined
        : { ms, from: processingMs !== undefined ? 'option' : recordMs ? 'member' : 'timeouts' },
    window: live?.figures,
    rebalances,
  };
}

const asPast = (problem: Problem): Problem =>
  problem.severity === 'error'
    ? { ...problem, severity: 'warning', message: `${problem.message} It did not recur in the window.` }
    : problem;

const ENDLESS = [
  'slow-batch-loop',
  'missed-heartbeats-loop',
  'crash-loop',
  'rebalance-storm',
  'thrown-out',
  'held-up-rebalance',
];

/** Files show no movement, so a group is never `ok` by them. */
function statusOfFiles({ logged, snapshot }: Case, clues: Clue[]): Status {
  const isConfirmed =
    logged.some(({ departures }) => departures.length > 1) &&
    clues.some(({ problem }) => problem.code === 'slow-batch-loop');
  if (isConfirmed || logged.some(({ problem }) => problem.severity === 'error' && ENDLESS.includes(problem.code)))
    return 'rebalancing';
  return snapshot?.group.members.length === 0 && !snapshot.rebalancing ? 'empty' : 'unknown';
}

function missingEvidence(
  { group, window, stories, consumers }: Case,
  status: Status,
  findings: Finding[],
  hasPace: boolean,
): Problem[] {
  if (window && findings.every(({ severity }) => severity === 'info')) return [];
  const isAboutMembers = status === 'rebalancing' || status === 'empty' || status === 'unknown';
  const lacks = [
    !window && ['a look at the live group', '--bootstrap-server shows whether it keeps up now.'],
    stories.length === 0 &&
      status !== 'falling-behind' && ['logs', "The broker's or a member's log says why members go."],
    consumers.length === 0 && [
      'settings',
      "The consumer's settings, or a Java log from its start, put the fix in numbers and in your spelling.",
    ],
    !hasPace &&
      (isAboutMembers || status === 'falling-behind') && [
        'the time per record',
        '--processing checks the settings against it.',
      ],
  ].filter((lack) => lack !== false);
  if (lacks.length === 0) return [];
  const message = `This was judged without: ${lacks.map(([what]) => what).join(', ')}.`;
  return [
    {
      code: 'missing-evidence',
      severity: 'info',
      subject: about('group', group),
      message,
      remedies: lacks.map(([, use]) => act(use)),
    },
  ];
}
