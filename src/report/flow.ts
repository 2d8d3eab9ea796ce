import type { GroupDiagnosis } from '../diagnose/doctor/doctor.ts';
import type { Flow } from '../diagnose/doctor/figures.ts';
import { formatDuration } from '../text/duration.ts';
import { count, perSecond, plural } from '../text/words.ts';

export const FLOW_TITLES = ['In/s>', 'Out/s>', 'Lag>', 'Behind by>'];

export const flowCells = (flow: Flow | undefined): string[] =>
  flow
    ? [
        perSecond(flow.in),
        perSecond(flow.out),
        flow.lag === 0 && flow.lagMs === null ? '?' : count(flow.lag),
        flow.lagMs === null ? '?' : formatDuration(flow.lagMs),
      ]
    : ['', '', '', ''];

const SOURCES = {
  option: 'as given',
  member: 'measured on a member that was behind throughout',
};

/** What a diagnosis rests on, in sentences. */
export function basisOf({ window, rebalances, processing }: GroupDiagnosis): string {
  return [
    window &&
      `Watched for ${formatDuration(window.durationMs)}: ${plural(window.members.length, 'member')}, ${plural(window.partitions.length, 'partition')}.`,
    rebalances.length > 0 && `The logs have ${plural(rebalances.length, 'rebalance')}.`,
    processing &&
      processing.from !== 'timeouts' &&
      `A record takes ${formatDuration(processing.ms)}, ${SOURCES[processing.from]}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

export const groupTitle = ({ group }: GroupDiagnosis): string => group ?? 'The group';
export const isTroubled = ({ findings }: GroupDiagnosis): boolean =>
  findings.some(({ severity }) => severity !== 'info');
