import { examine, waitOf } from '../diagnose/doctor/examine.ts';
import { THRESHOLDS } from '../diagnose/thresholds.ts';
import type { GroupTimeline } from '../diagnose/timeline/group-timeline.ts';
import type { Snapshot } from '../group/snapshot.ts';
import { GroupSelection } from '../sources/group-selection.ts';
import { formatDuration } from '../text/duration.ts';
import { KafkaRebalanceError } from '../text/error.ts';
import { quote } from '../text/words.ts';
import { BURST_DRAIN_MS, sustainedTraffic } from '../tune/traffic.ts';
import { type LiveOptions, SHORT_SAMPLE_MS, withCluster } from './live.ts';
import { note } from './output.ts';
import { Progress } from './progress.ts';

/** How much longer it takes to know `SHORT_SAMPLE_MS` of traffic, or whether the members keep up. */
function waitForTraffic(timeline: GroupTimeline): number | undefined {
  const { spanMs } = sustainedTraffic(timeline.partitions, -Infinity, timeline.nowMs);
  return spanMs < SHORT_SAMPLE_MS || waitOf(examine(timeline, {})) !== undefined ? 0 : undefined;
}

/** A live group with the traffic of its history, and its timeline. */
export async function readGroupWithTraffic(
  options: LiveOptions & { since: number },
  group: string,
): Promise<{ snapshot: Snapshot; timeline: GroupTimeline }> {
  const { since: sinceMs, sample: sampleMs } = options;
  const progress = new Progress();
  const [{ timelines }, standing] = await withCluster(options, async (groups) => {
    const watch = {
      sinceMs,
      readsHistory: true,
      sampleMs,
      mostMs: SHORT_SAMPLE_MS,
      waitOf: waitForTraffic,
      onProgress: progress.show.bind(progress),
    };
    const watched = await (await import('../library/watch-groups.ts')).watchGroups(
      groups,
      GroupSelection.of(group),
      watch,
    );
    progress.clear();
    return [watched, await groups.snapshot(group)] as const;
  });
  const [timeline] = timelines;
  const { topics } = standing.group;
  const partitions = timeline.partitions.filter(({ topic }) => Object.hasOwn(topics, topic));
  const size = Object.values(topics).reduce((sum, each) => sum + each, 0);
  if (
    timeline.deniedTopics.length > 0 ||
    partitions.length !== size ||
    partitions.some(({ ends }) => ends.latest === undefined)
  )
    throw new KafkaRebalanceError(
      'BROKER_REFUSED',
      `cannot measure group ${quote(group)}: some of its partitions could not be read. Run doctor on it.`,
    );
  // A lag that keeps growing shows that the traffic since then is no burst, however quiet the time before was.
  const growing = examine(timeline, {}).observations.find(
    (each) => 'others' in each && timeline.nowMs - (each.fromMs ?? Infinity) > THRESHOLDS.growthWarningMs,
  );
  const { produce, spanMs, isBursty } = sustainedTraffic(
    partitions,
    growing?.fromMs ?? timeline.nowMs - sinceMs,
    timeline.nowMs,
  );
  const how = isBursty ? `the rate that clears its largest burst within ${formatDuration(BURST_DRAIN_MS)}` : 'its mean';
  note(`The traffic is that of the last ${formatDuration(Math.round(spanMs))}, and the simulation uses ${how}.`);
  const backlog = Object.fromEntries(
    Object.entries(topics).map(([topic, length]) => [
      topic,
      Array.from({ length }, (_, at) => standing.lag?.get(topic)?.get(at) ?? 0),
    ]),
  );
  return { snapshot: { ...standing, group: { ...standing.group, produce, backlog }, sampleMs: spanMs }, timeline };
}
