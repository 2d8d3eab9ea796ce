import { advise } from '../advice/advise.ts';
import { type Finding, gravestFirst, type Offer, type Problem } from '../advice/finding.ts';
import { linesFor } from '../advice/lines.ts';
import { sumOf } from '../algorithms/aggregates.ts';
import type { Amounts } from '../group/group.ts';
import { totalOf } from '../group/traffic.ts';
import { threadsOf } from '../profiles/concurrency.ts';
import { type Settings, unreadSettings } from '../profiles/settings.ts';
import { type Processing, plansOf } from '../scenario/plan.ts';
import { parseScenario, planScenario } from '../scenario/plan-scenario.ts';
import type { Scenario } from '../scenario/scenario.ts';
import type { Totals } from '../simulator/summary.ts';
import { type Candidate, slowestOf, UNCHANGED } from './candidates.ts';
import { commonLengthMs, drillOf } from './drill.ts';
import { type Question, variantOf } from './question.ts';
import { remarkOnOther, remarksOn } from './remarks.ts';
import { type Answer, type Player, search } from './search.ts';
import { searchSideBySide } from './side-by-side.ts';
import { freshBusiest, keepsUp, type Played } from './trial.ts';

export interface TuneOptions {
  /** How many sizes on either side of the answer are played. */
  reach: number;
  assumed: Problem[];
  /** The user's own file, for its spelling. */
  spelling?: Settings | undefined;
  group?: string | undefined;
}

interface Variant {
  members: number;
  scenario: Scenario;
}

/** `members` are processes, each of which is `threads` members of the group. */
export type Drilled = Required<Played> & { members: number; threads: number };

export interface Throughput {
  /** With traffic that is spread as it is today. */
  mostRecordsPerSecond: number;
}

export interface Tuning {
  /** Null for a scenario file whose settings name none. */
  group: string | null;
  /** What the answer rests on: today's traffic in records a second, and the slowest member's time for a record. */
  recordsPerSecond: number;
  processing: Processing;
  /** Null where no number is enough. */
  members: number | null;
  set: NonNullable<Offer['set']>;
  /** `set`, to paste. */
  lines: string[];
  /** The answer with more handlers in each process if this one has none, or else the one without. */
  alternative: Pick<Tuning, 'members' | 'set' | 'lines'> | null;
  headroom: number;
  /** The drill at today's traffic. */
  before: Totals | null;
  after: Totals | null;
  runs: { before: (Drilled & Throughput) | null; after: (Drilled & Throughput) | null };
  /** The drill with the new settings and the headroom, for sizes around the answer. */
  sizes: Drilled[];
  findings: Finding[];
}

/** More handlers are the answer where they spare more members, and otherwise an alternative with fewer. */
async function answersTo(
  question: Question,
  player: Player,
): Promise<[Answer | Problem, Answer | Problem | undefined]> {
  const [found, size] = [await search(question, player), Math.max(1, question.size)];
  const needed = 'candidate' in found ? found.members : Infinity;
  const sideBySide = needed > 1 ? await searchSideBySide(question, needed > size ? size : 1, player) : undefined;
  return sideBySide && needed > size ? [sideBySide, found] : [found, sideBySide];
}

/** Also returns the tuned scenario: today's traffic through the drill. */
export async function tune(
  question: Question,
  { reach, spelling, assumed, group }: TuneOptions,
  player: Player,
): Promise<[Tuning, Scenario | undefined]> {
  const { headroom } = question;
  const [found, other] = await answersTo(question, player);
  const drill = async ({ scenario, members }: Variant, leastMs: number, phases: Amounts[] = []): Promise<Drilled> => {
    const played = (await player.play({ scenario, leastMs, stopsEarly: false })) as Required<Played>;
    const busiest = Math.max(played.busiest, freshBusiest(scenario, phases));
    const threads = threadsOf(slowestOf(scenario).settings);
    return { ...played, members, threads, busiest, fault: played.fault ?? (keepsUp(busiest) ? null : 'falls-behind') };
  };
  const variant = (members: number, candidate: Candidate, produce?: Amounts): Variant => ({
    members,
    scenario: variantOf(question, members, candidate, produce),
  });
  const answer = 'candidate' in found ? found : undefined;
  const today = [
    question.size > 0 && variant(question.size, UNCHANGED),
    answer && variant(answer.members, answer.candidate),
  ];
  const around = answer
    ? Array.from({ length: 2 * reach + 1 }, (_, at) => answer.members - reach + at)
        .filter((members) => members > 0)
        .map((members) => variant(members, answer.candidate, question.phases[0]))
    : [];
  const [todayMs, aroundMs] = [today, around].map((all) =>
    commonLengthMs(all.flatMap((each) => (each ? each.scenario : []))),
  );
  const [before, after, ...sizes] = await Promise.all([
    today[0] ? drill(today[0], todayMs) : null,
    today[1] ? drill(today[1], todayMs) : null,
    ...around.map((each) => drill(each, aroundMs, question.phases)),
  ]);
  const set = answer?.candidate.set ?? {};
  const start = variantOf(question, Math.max(1, question.size), UNCHANGED);
  const { settings, processing } = slowestOf(start);
  const { values, profile } = settings;
  const own: Settings =
    spelling?.profile.name === profile.name
      ? {
          ...spelling,
          values,
          profile: spelling.profile.library ? spelling.profile : profile,
          unknown: settings.unknown,
        }
      : settings;
  const ofSettings = new Map(
    plansOf(planScenario(start)).flatMap(({ problems }) => problems.map((each) => [each.message, each])),
  );
  const problems = [
    ...assumed,
    ...ofSettings.values(),
    ...(answer ? remarksOn(question, answer, own) : [found as Problem]),
    ...(other ? [remarkOnOther(question, other)] : []),
  ];
  const recordsPerSecond = sumOf(Object.values(question.today.produce ?? {}), totalOf);
  const withThroughput = (run: Drilled | null): (Drilled & Throughput) | null =>
    run && { ...run, mostRecordsPerSecond: recordsPerSecond / run.busiest };
  const tuning: Tuning = {
    group: group ?? null,
    recordsPerSecond,
    processing,
    members: answer?.members ?? null,
    set,
    lines: linesFor(set, own),
    alternative:
      other && 'candidate' in other
        ? { members: other.members, set: other.candidate.set, lines: linesFor(other.candidate.set, own) }
        : null,
    headroom,
    before: before?.run.totals ?? null,
    after: after?.run.totals ?? null,
    runs: { before: withThroughput(before), after: withThroughput(after) },
    sizes,
    findings: gravestFirst(
      problems.map((problem) => advise(problem, [question.knowsClient ? own : unreadSettings(profile)])),
    ),
  };
  return [tuning, today[1] ? parseScenario(drillOf(today[1].scenario, todayMs)) : undefined];
}
