import type { Offer } from '../../advice/finding.ts';
import { STRATEGY } from '../../profiles/keys.ts';
import { keyInAnyClient } from '../../profiles/settings.ts';
import type { ScenarioContent } from '../../report/html/content.ts';
import { argumentsOf, type RunOptions } from '../../scenario/command-options.ts';
import { applyEdit, type Edit, editsFor } from '../../scenario/edits.ts';
import { override } from '../../scenario/override.ts';
import { plansOf } from '../../scenario/plan.ts';
import { planScenario } from '../../scenario/plan-scenario.ts';
import type { Scenario } from '../../scenario/scenario.ts';
import { writeYaml } from '../../sources/yaml.ts';
import { invalid } from '../../text/error.ts';
import { plural } from '../../text/words.ts';
import { FIELD_NAMES } from '../field-names.ts';
import { type Change, type Changeable, withChange } from './changes.ts';

/** One setting, the strategy or static membership, for one member or for the group. */
export type ScenarioChange = Change & Edit;
type Changes = readonly ScenarioChange[];

/** Kafka's key, so that a client's own name for a setting finds the same change. */
function settingIn(edit: Edit): string {
  if (edit.scope === 'static') return 'static';
  const [name = STRATEGY] = Object.keys(edit.set ?? {});
  return name === 'group.remote.assignor' ? STRATEGY : (keyInAnyClient(name) ?? name);
}

export const keyOf = (edit: Edit): string => `${settingIn(edit)} ${edit.scope === 'member' ? edit.member : ''}`;

export const withEdit = (changes: Changes, edit: Edit): ScenarioChange[] =>
  withChange(changes, { ...edit, key: keyOf(edit) });

/** Advice is for all members, so it replaces what was typed for any of them. */
export function withAdvice(changes: Changes, offer: Offer, scenario: Scenario): ScenarioChange[] {
  const edits = editsFor(offer, scenario).flatMap((edit): Edit[] =>
    edit.scope === 'all' && edit.set
      ? Object.entries(edit.set).map(([name, value]) => ({ scope: 'all', set: { [name]: value } }))
      : [edit],
  );
  const replaced = new Set(edits.map(settingIn));
  return edits.reduce(
    withEdit,
    changes.filter((change) => !replaced.has(settingIn(change))),
  );
}

/** The options with one more, in place of any that they have for its setting. Its value is text, as in a shell. */
function withOption({ set = {}, strategy }: RunOptions, edit: Exclude<Edit, { scope: 'static' }>): RunOptions {
  const others = Object.entries(set).filter(
    ([name]) => settingIn({ scope: 'all', set: { [name]: '' } }) !== settingIn(edit),
  );
  const own = Object.entries(edit.set ?? {}).map(([name, value]) => [name, String(value).trim()]);
  return {
    set: Object.fromEntries([...others, ...own]),
    strategy: settingIn(edit) === STRATEGY ? (edit.strategy as string | undefined) : strategy,
  };
}

/** Each change that an option can make becomes one, and `override` takes them together as it does for the command. */
function applyAll(
  { file, options: made, strategies }: ScenarioContent,
  changes: Changes,
): { value: Scenario; options: string[] | undefined } {
  for (const [name, value] of changes.flatMap((change) => ('set' in change ? Object.entries(change.set ?? {}) : [])))
    if (String(value).trim() === '') throw invalid(`${name} is empty. Give it a value.`);
  let options = changes.reduce((all, change) => (change.scope === 'all' ? withOption(all, change) : all), made);
  const membersUnder = (some: RunOptions): string => {
    const { members, events } = override(file, some);
    return JSON.stringify([members, events]);
  };
  const others: Edit[] = [];
  for (const change of changes) {
    // An option also replaces what a member has of its own, which a field for the others leaves.
    if (change.scope === 'shared' && membersUnder(withOption(options, change)) === membersUnder(options))
      options = withOption(options, change);
    else if (change.scope !== 'all') others.push(change);
  }
  const value = others.reduce(applyEdit, override(file, options));
  if (changes.length > 0) planScenario(value);
  // The strategy that the page opened on is the first of `strategies`, which the command has anyway.
  const strategy = strategies && options.strategy === made.strategy ? undefined : options.strategy;
  return { value, options: others.length > 0 ? undefined : argumentsOf({ ...options, strategy }) };
}

function describe(change: ScenarioChange, lateEvents: number): string {
  if (change.scope === 'static') return 'Every member is static, with a group.instance.id of its own.';
  const [name, value] = Object.entries(change.set ?? {}).at(0) ?? ['The strategy', change.strategy];
  const shown = settingIn(change) === STRATEGY ? String(value).replace(/[\w.]+\./g, '') : value;
  const whose = change.scope === 'member' ? ` for ${change.member}` : '';
  const late = name === 'duration' && lateEvents > 0 ? ` That leaves out ${plural(lateEvents, 'later event')}.` : '';
  return `${FIELD_NAMES.get(name) ?? name} is ${shown === '' ? 'empty' : shown}${whose}.${late}`;
}

export const changeableScenario = (content: ScenarioContent): Changeable<ScenarioChange, Scenario> => ({
  command: 'simulate',
  source: content.source,
  strategies: content.strategies,
  apply: (changes) => applyAll(content, changes),
  essenceOf(scenario) {
    const plan = planScenario(scenario);
    const plans = plansOf(plan);
    const lists = plans.map(({ assignors }) => assignors.map(({ name }) => name).join());
    const isOneList = new Set(lists).size === 1;
    const members = plans.map(({ id, processing, settings, assignors }, at) => {
      // Members with the same list agree on its first strategy, and are cooperative only if all on it are.
      const strategy = isOneList
        ? [assignors.at(0)?.name, assignors.every(({ cooperative }) => cooperative)]
        : lists[at];
      return [id, processing, settings.profile.withPlugin !== undefined, { ...settings.values, [STRATEGY]: strategy }];
    });
    return [plan.durationMs, members];
  },
  describe: (change, { events }) => describe(change, (content.file.events?.length ?? 0) - (events?.length ?? 0)),
  download: { name: 'scenario.yaml', textOf: (scenario) => writeYaml(scenario, 2) },
});
