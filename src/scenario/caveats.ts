import { about, type Problem } from '../advice/finding.ts';
import { act } from '../advice/remedy.ts';
import { concurrencyAtBest, concurrencyOf, hasProcessing } from '../profiles/concurrency.ts';
import { nameOf, type Settings } from '../profiles/settings.ts';
import { roundUp } from '../text/duration.ts';

/** Where a member's run differs from what its settings suggest, or from the real client. */
export function caveatsOn(settings: Settings, slowestRecordMs: number): Problem[] {
  const { profile, values } = settings;
  const [partitions, limit] = [
    nameOf(settings, 'partitionsConsumedConcurrently'),
    nameOf(settings, 'max.poll.interval.ms'),
  ];
  const all: (Problem | false | undefined | '')[] = [
    profile.play?.caveat && {
      code: 'assumed',
      severity: 'warning',
      subject: about('input'),
      message: profile.play.caveat,
      remedies: [act('Run doctor on the real group after a change.')],
    },
    hasProcessing(settings) &&
      values.partitionsConsumedConcurrently > 1 && {
        code: 'no-effect',
        severity: 'warning',
        subject: about('setting', partitions),
        message: `${partitions} has no effect beside the processing option, whose concurrency counts.`,
        remedies: [{ kind: 'unset', key: 'partitionsConsumedConcurrently' }],
      },
    concurrencyOf(settings).handlers < concurrencyAtBest(settings).handlers && {
      code: 'no-effect',
      severity: 'warning',
      subject: about('setting', partitions),
      message: `In ${profile.title}, ${partitions} has no effect once the partitions have a backlog. The client then holds the records of one partition at a time, so one handler works.`,
      remedies: [{ kind: 'handle-by-key', handlers: values.partitionsConsumedConcurrently, needsKeyOrder: false }],
    },
    hasProcessing(settings) &&
      2 * slowestRecordMs > values['max.poll.interval.ms'] && {
        code: 'not-simulated',
        severity: 'warning',
        subject: about('setting', limit),
        message: `A record takes over half of ${limit}, so a real handover can abort it, and the next owner then handles it again. This run waits for it instead.`,
        remedies: [{ kind: 'set', key: 'max.poll.interval.ms', to: roundUp(2 * slowestRecordMs) }],
      },
  ];
  return all.flatMap((each) => each || []);
}
