// Each rule fixes what it sees, and two can give one setting different values. Here they become fixes that can all be applied.

import type { Key, Values } from '../profiles/keys.ts';
import { type Settings, withValues } from '../profiles/settings.ts';
import { changeFor } from './changes.ts';
import { gravestFirst, type Problem } from './finding.ts';
import { offer } from './offer.ts';
import { act, type Remedy } from './remedy.ts';

/** With `keys` it follows from those settings alone, and is judged anew when they change. */
type Judged = Problem & { keys?: Key[] };

/** One fix, as it was applied on top of those before it. */
interface Step {
  problem: Judged;
  remedy: Remedy;
  changed: Key[];
}

/** A fix can bring a new finding, whose fix can bring another. Such chains are short. */
const MOST_STEPS = 20;

const isSame = (one: Judged, other: Judged): boolean =>
  one.code === other.code && String(one.keys?.toSorted()) === String(other.keys?.toSorted());

function firstFixOf(
  { remedies }: Problem,
  settings: Settings,
): { remedy: Remedy; changed: Key[]; after: Settings } | undefined {
  const remedy = remedies.find((each) => offer(each, settings));
  const { set = {}, unset = [] } = (remedy && changeFor(remedy, settings)) ?? {};
  const after = withValues(settings, set as Partial<Values>, unset);
  const isChanged = (key: Key): boolean =>
    settings.unknown.has(key) || String(after.values[key]) !== String(settings.values[key]);
  const changed = [...(Object.keys(set) as Key[]).filter(isChanged), ...unset];
  return remedy && changed.length > 0 ? { remedy, changed, after } : undefined;
}

/** Applies the first fixes one after another, the gravest first. One that would undo an earlier one is overruled. */
function stepsFor(
  problems: Judged[],
  start: Settings,
  judge: (settings: Settings) => Judged[],
): { steps: Step[]; overruled: Map<Judged, Step> } {
  const [steps, overruled] = [[] as Step[], new Map<Judged, Step>()];
  const observed = problems.filter(({ keys }) => !keys);
  const isWanted = (each: Judged): boolean => each.severity !== 'info' || problems.some((one) => isSame(one, each));
  for (let settings = start; steps.length < MOST_STEPS; ) {
    const judged = steps.length === 0 ? problems.filter(({ keys }) => keys) : judge(settings).filter(isWanted);
    const open = gravestFirst([
      ...observed.filter((each) => !overruled.has(each) && steps.every(({ problem }) => problem !== each)),
      ...judged,
    ]);
    const problem = open.find((each) => firstFixOf(each, settings));
    const fix = problem && firstFixOf(problem, settings);
    if (!problem || !fix) break;
    const moveOf = (from: Settings, to: Settings, key: Key): number =>
      Number(to.values[key]) - Number(from.values[key]);
    const undone = fix.changed.find((key) => moveOf(start, settings, key) * moveOf(settings, fix.after, key) < 0);
    if (undone && !problem.keys)
      overruled.set(problem, steps.findLast(({ changed }) => changed.includes(undone)) as Step);
    else {
      steps.push({ problem, ...fix });
      settings = fix.after;
    }
  }
  return { steps, overruled };
}

/** The steps that change any of these keys, and all that those depend on or lead to. */
function stepsAround(keys: Key[], steps: Step[]): Step[] {
  const reached = new Set(keys.filter((key) => steps.some(({ changed }) => changed.includes(key))));
  const keysOf = ({ problem, changed }: Step): Key[] =>
    [...changed, ...(problem.keys ?? [])].filter((key) => steps.some((each) => each.changed.includes(key)));
  // A set visits what is added while it is walked.
  for (const key of reached)
    for (const own of steps.map(keysOf)) if (own.includes(key)) for (const each of own) reached.add(each);
  return steps.filter(({ changed }) => changed.some((key) => reached.has(key)));
}

/** One consumer's problems, where those whose first fixes bear on each other all get the same one. `judge` gives those with `keys`. */
export function inAgreement<Found extends Judged>(
  problems: Found[],
  settings: Settings,
  judge: (settings: Settings) => Judged[] = () => [],
): Found[] {
  const { steps, overruled } = stepsFor(problems, settings, judge);
  return problems.map((problem) => {
    const winner = overruled.get(problem);
    if (winner)
      return {
        ...problem,
        remedies: [act(`Its fix would undo that of ${winner.problem.code}, which matters more. Apply that one.`)],
      };
    const own = firstFixOf(problem, settings);
    const around = own ? stepsAround([...own.changed, ...(problem.keys ?? [])], steps) : [];
    if (!own || around.length === 0 || (around.length === 1 && around[0].remedy === own.remedy)) return problem;
    const together: Remedy = { kind: 'together', remedies: around.map(({ remedy }) => remedy) };
    return { ...problem, remedies: problem.remedies.map((each) => (each === own.remedy ? together : each)) };
  });
}
