import type { FindingCode } from '../../src/advice/codes.ts';
import { diagnose, type GroupDiagnosis } from '../../src/diagnose/doctor/doctor.ts';
import { NO_FILES } from '../../src/diagnose/doctor/input.ts';
import { FRAMEWORKS } from './frameworks.ts';
import { HEALTHY } from './healthy.ts';
import { type Recorded, replay } from './recording.ts';
import type { State } from './state.ts';
import { TROUBLED } from './troubled.ts';

export const STATES: State[] = [...HEALTHY, ...TROUBLED, ...FRAMEWORKS];

/** `undecided` raises no false alarm and gives no false all-clear. `unseen` is an `ok` for a window in which the group did keep up. */
export type Mark = 'right' | 'undecided' | 'unseen' | 'wrong';

export function doctorOn(recorded: Recorded, id: string, isNamed: boolean): GroupDiagnosis {
  const timelines = [...replay(recorded, id)].slice(-1);
  return diagnose({ ...NO_FILES, timelines, named: isNamed ? [id] : [] }).groups[0];
}

/** The codes of the warnings and errors. */
export const alarmsIn = ({ findings }: GroupDiagnosis): FindingCode[] =>
  findings.flatMap(({ severity, code }) => (severity === 'info' ? [] : code));

export function markOf({ statuses, code, onset, also = [] }: State, diagnosis: GroupDiagnosis): Mark {
  const { status, findings } = diagnosis;
  const alarms = alarmsIn(diagnosis);
  const isHealthy = onset === undefined;
  if (alarms.some((each) => isHealthy || (each !== code && !also.includes(each)))) return 'wrong';
  const hasCode = code === undefined || (isHealthy ? findings.map((each) => each.code) : alarms).includes(code);
  if (statuses.includes(status) && hasCode) return 'right';
  const isAllClear = status === 'ok' || status === 'catching-up';
  if (isHealthy)
    return isAllClear && !statuses.includes('unknown')
      ? 'right'
      : status === 'unknown' || status === 'empty'
        ? 'undecided'
        : 'wrong';
  if (!isAllClear || alarms.length > 0) return 'undecided';
  // These are about members that came and went earlier, and the group keeps up meanwhile.
  return ['scaling-churn', 'never-rejoined', 'crash-loop'].includes(String(code)) ? 'unseen' : 'wrong';
}
