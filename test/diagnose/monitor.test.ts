import { expect, test } from 'vitest';
import { runToEnd } from '../../src/algorithms/steps.ts';
import { Incidents } from '../../src/diagnose/monitor/incidents.ts';
import { Monitor } from '../../src/diagnose/monitor/monitor.ts';
import { GroupSelection } from '../../src/sources/group-selection.ts';
import { windowOf } from '../support/window.ts';

const FINDINGS = {
  E: { code: 'stalled', severity: 'error', partitions: ['t-0'] },
  W: { code: 'stalled', severity: 'warning', partitions: ['t-0'] },
  L: { code: 'slow-batch-loop', severity: 'error', partitions: ['t-0'] },
  O: { code: 'falling-behind', severity: 'error', partitions: ['t-1'] },
};

/** One poll for each letter: some findings, ok, unknown (?), the group not seen (n), the cluster not seen (x), or the group deleted (d). */
function eventsOf(polls) {
  const [incidents, ids] = [new Incidents(10_000), []];
  return [...polls].flatMap((letter, at) => {
    const group = {
      group: 'g',
      status: letter === '?' ? 'unknown' : 'ok',
      findings: letter === '2' ? [FINDINGS.O, FINDINGS.E] : [FINDINGS[letter] ?? []].flat(),
      window: letter === 'n' ? undefined : { partitions: [] },
    };
    const groups = 'xd'.includes(letter) ? [] : [group];
    return incidents
      .update({ groups, findings: [] }, 10_000 * at, letter !== 'x')
      .events.map(({ event, incident, finding }) => {
        if (!ids.includes(incident)) ids.push(incident);
        return `${event} ${'AB'[ids.indexOf(incident)]} ${finding.severity} ${finding.code} ${at}`;
      });
  });
}

test.each([
  ['a finding of one poll never opens', '.E.E.W.', []],
  [
    'a finding that comes and goes opens once and closes once',
    'EE..E...EW.......',
    ['opened A error stalled 1', 'closed A error stalled 15'],
  ],
  ['a warning opens only once it has lasted for three intervals', 'WWW.WWWW', ['opened A warning stalled 7']],
  [
    'a warning that becomes an error, and then gets another cause, is one incident',
    'WWWWEELLLL',
    ['opened A warning stalled 3', 'changed A error stalled 5', 'changed A error slow-batch-loop 9'],
  ],
  [
    'a second harm is an incident of its own, and hides nothing',
    'EE22EEEEEEEE',
    ['opened A error stalled 1', 'opened B error falling-behind 3', 'closed B error falling-behind 10'],
  ],
  [
    'a finding stays open while nothing shows that its cause is gone',
    `EE${'?'.repeat(20)}${'n'.repeat(99)}${'x'.repeat(99)}`,
    ['opened A error stalled 1'],
  ],
  ["a deleted group's findings close at once", 'EEd', ['opened A error stalled 1', 'closed A error stalled 2']],
])('%s', (_, polls, events) => {
  expect(eventsOf(polls)).toEqual(events);
});

test('an ok is not shown once the last poll is old, even if no poll has failed', () => {
  const monitor = new Monitor({ intervalMs: 10_000, timeoutMs: 10_000 }, 0);
  runToEnd(monitor.onPoll([windowOf([{ rate: 10 }])], [], () => 0));
  expect([30_000, 50_000].map((nowMs) => monitor.diagnosisAt(nowMs).groups[0].status)).toEqual(['ok', 'unknown']);
});

test.each([
  [['shop-*'], [], ['shop-', 'shop-a.b']],
  [['*a*b', 'a'], [], ['a', 'shop-a.b']],
  [['a*a'], [], []],
  [['shop-a.b', 's.op-'], [], ['shop-a.b']],
  [[], ['shop*'], ['a']],
])('--group %j with --exclude %j picks %j', (patterns, excluded, picked) => {
  expect(['a', 'shop-', 'shop-a.b'].filter((id) => new GroupSelection(patterns, excluded).has(id))).toEqual(picked);
});
