import type { Problem } from '../../advice/finding.ts';
import { leastOf, mostOf } from '../../algorithms/aggregates.ts';
import { isoOf } from '../catalogue/catalogue.ts';
import type { LogProblem } from '../logs/findings.ts';
import { stableName } from '../logs/log-event.ts';
import type { Examination } from './examine.ts';
import type { GroupInput } from './input.ts';
import { type Account, ZONE_MS } from './join.ts';

/** An error in the logs is only a warning if the live group is sound, or if it lies before all that is known of that. */
export function fromLogs(logged: LogProblem, { timeline }: GroupInput, live: Examination | undefined): Account {
  const { events, problem } = logged;
  const [fromMs, toMs] = [leastOf(events, ({ atMs }) => atMs), mostOf(events, ({ atMs }) => atMs)];
  const ids = new Set(events.flatMap(({ member }) => member ?? []));
  const members = [...ids].map((id) => ({ id, clientId: stableName(id), host: '' }));
  const isOld = timeline !== undefined && (toMs ?? Infinity) + ZONE_MS < timeline.fromMs;
  const since = isOld
    ? `Those lines are from ${isoOf(toMs)?.slice(0, 10)}, so they say nothing about the group as it is now.`
    : (live?.status === 'ok' || live?.status === 'catching-up') &&
      problem.severity === 'error' &&
      'The live group does not show it now.';
  const dated: Problem = {
    ...problem,
    from: isoOf(fromMs),
    to: isoOf(toMs),
    remedies: problem.remedies.filter((each) => !(live && each.kind === 'act' && each.asksFor === 'live-group')),
    ...(since && { severity: isOld ? 'info' : 'warning', message: `${problem.message} ${since}` }),
  };
  return { source: 'logs', problem: dated, summary: problem.message, members, fromMs, toMs, logged };
}
