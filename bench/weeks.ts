import { healthyWeek, missIn } from '../harness/workloads/verdicts.ts';
import { sumOf } from '../src/algorithms/aggregates.ts';
import { atLeast, figure, markdownTable, type Section } from './section.ts';

/** No rule was written with these seeds in view. Whoever mends a rule for one of them moves on to new ones. */
const FIRST_SEED = { healthy: 10_000, troubled: 30_000 };
const [HEALTHY_WEEKS, INCIDENTS] = [350, 200];

/** The verdicts on generated groups, each of which runs for a week in virtual time. */
export async function benchWeeks(): Promise<Section> {
  const [weeks, misses]: [Awaited<ReturnType<typeof healthyWeek>>[], string[]] = [[], []];
  for (let at = 0; at < HEALTHY_WEEKS; at++) weeks.push(await healthyWeek(FIRST_SEED.healthy + at));
  for (let at = 0; at < INCIDENTS; at++) misses.push(...[(await missIn(FIRST_SEED.troubled + at)) ?? []].flat());
  const days = sumOf(weeks, (each) => each.days);
  const errors = weeks.flatMap(({ falseErrors }) => falseErrors);
  const rate = (1000 * errors.length) / days;
  return {
    tables: [
      markdownTable(
        ['Healthy group-days', 'Cold runs of doctor', 'False errors', 'Incidents', 'Not reported once and kept open'],
        [
          [days, sumOf(weeks, (each) => each.doctorRuns), errors.length, INCIDENTS, misses.length].map((each) =>
            String(Math.round(each)),
          ),
        ],
      ),
      [...errors, ...misses].map((each) => `- ${each}`).join('\n'),
    ],
    targets: [
      { target: 'Under one false error in 1,000 healthy group-days', measured: figure(rate), met: rate < 1 },
      atLeast('99% of incidents are reported once and kept open', 100 * (1 - misses.length / INCIDENTS), 99, '%'),
    ],
    data: { days, errors, misses },
  };
}
