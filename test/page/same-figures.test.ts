// Makes pages with the commands, changes them as the controls do, and runs what each page then offers.

import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { Command } from 'commander';
import yaml from 'js-yaml';
import { expect, test, vi } from 'vitest';
import { addCheck } from '../../src/cli/check.ts';
import { addCompare } from '../../src/cli/compare.ts';
import { addDoctor } from '../../src/cli/doctor.ts';
import { savePage } from '../../src/cli/html.ts';
import { addInspect } from '../../src/cli/inspect.ts';
import { printJson } from '../../src/cli/output.ts';
import { addSimulate } from '../../src/cli/simulate.ts';
import { Assignment } from '../../src/group/assignment.ts';
import { assign } from '../../src/index.ts';
import { applyChanges } from '../../src/page/changes/changes.ts';
import {
  changeableGroup,
  withAdoption,
  withNewMember,
  withoutMember,
  withStep,
} from '../../src/page/changes/group-changes.ts';
import { changeableScenario, withAdvice, withEdit } from '../../src/page/changes/scenario-changes.ts';
import { compute, groupTask, scenarioTask } from '../../src/page/compute.ts';
import { judgeFile, NAME } from '../../src/page/judge-file.ts';
import { readInput } from '../../src/page/read-input.ts';
import { CLIENTS } from '../../src/profiles/clients.ts';
import { editsFor } from '../../src/scenario/edits.ts';
import { scratchFile } from '../support/cli.ts';
import { dice, randomGroup, seeds } from '../support/random-group.ts';
import { randomScenario } from '../support/random-scenario.ts';

vi.mock('../../src/cli/output.ts');
vi.mock('../../src/cli/html.ts', async (original) => ({ ...(await original()), savePage: vi.fn() }));

const asJson = (value) => JSON.parse(JSON.stringify(value));

/** In this process, since hundreds are run. */
async function run(args) {
  vi.clearAllMocks();
  const program = new Command().exitOverride();
  for (const add of [addCheck, addCompare, addDoctor, addInspect, addSimulate]) add(program);
  // A command that cannot judge prints its findings, and then fails.
  await program.parseAsync([...args, '--json'], { from: 'user' }).catch((error) => {
    if (!error.message.startsWith('could not judge')) throw error;
  });
  process.exitCode = undefined;
  return asJson(printJson.mock.lastCall[0]);
}

async function pageMadeBy(args) {
  const printed = await run([...args, '--html', 'unwritten.html']);
  return { printed, content: asJson(savePage.mock.lastCall[1]) };
}

/** The arguments of a command that is pasted into a shell. */
const argumentsIn = ({ line }) =>
  execFileSync('bash', ['-c', `printf '%s\\0' ${line}`], { encoding: 'utf8' })
    .split('\0')
    .slice(1, -1);

/** What the page's command prints, and what its download gives. */
async function offersOf({ command, download }, file) {
  const saved = scratchFile(download.name, download.text());
  const [name, ...words] = argumentsIn(command);
  const paths = new Map([
    ['FILE', file],
    [download.name, saved],
  ]);
  return [await run([name, ...words.map((word) => paths.get(word) ?? word)]), await run([name, saved])];
}

/** Equal lists and mappings become one anchor and its aliases. */
function withAnchors(value) {
  const seen = new Map();
  const share = (_, each) =>
    typeof each === 'object'
      ? (seen.get(JSON.stringify(each)) ?? (seen.set(JSON.stringify(each), each) && each))
      : each;
  return yaml.dump(JSON.parse(JSON.stringify(value), share));
}
const STYLES = [withAnchors, JSON.stringify, (value) => yaml.dump(value, { flowLevel: 1, skipInvalid: true })];

const GROUP_FILES = [
  ...readdirSync('test/fixtures/describe')
    .filter((name) => name.endsWith('.txt'))
    .map((name) => `test/fixtures/describe/${name}`),
  'examples/traffic.yaml',
  'examples/scenarios/new-protocol.yaml',
];
const ODD_NAMES = JSON.stringify({ topics: { 'a b': 5 }, members: ["it's\ta", 'two\nlines', '$HOME', 'new-2', '-x'] });

function randomGroupChanges(seed, content) {
  const { below, pick, chance } = dice(seed);
  let changes = [];
  for (const _ of seeds(below(7))) {
    const group = applyChanges(changeableGroup(content), changes).value;
    const [member, topic] = [pick(group.members)?.id, pick(Object.keys(group.topics))];
    const kind = pick(['add', 'remove', 'partitions', 'undo', ...(seed % 3 === 0 ? ['subscribe', 'adopt'] : [])]);
    if (kind === 'add' || !member) changes = withNewMember(changes, content);
    else if (kind === 'remove') changes = withoutMember(changes, member);
    else if (kind === 'undo') changes = changes.toSpliced(below(changes.length), 1);
    else if (kind === 'adopt') changes = withAdoption(changes, group, 'sticky', assign(group, 'sticky'));
    else if (kind === 'partitions') changes = withStep(changes, { kind, topic, typed: String(below(20)) });
    else changes = withStep(changes, { kind, member, topics: Object.keys(group.topics).filter(() => chance(0.5)) });
  }
  // As they come back after a reload.
  return applyChanges(changeableGroup(content), asJson(changes));
}

function comparedOn(content, applied) {
  const { group, outcomes, recommended, reason, caveats } = compute(groupTask(content, applied)).comparison;
  const strategies = outcomes.map(({ strategy, min, max, moved, idle, local, bestCase, work, owners }) => {
    return {
      strategy,
      min,
      max,
      moved,
      idle,
      local,
      bestCase,
      peak: work?.peak,
      assignment: new Assignment(group, owners),
    };
  });
  return asJson({ strategies, recommended, reason, caveats });
}

test("every command and download on a group's page gives the page's figures", async () => {
  let withOptions = 0;
  for (const seed of seeds(240)) {
    const { below, pick, chance } = dice(seed + 1e6);
    const text = pick([
      STYLES[seed % 3](randomGroup(seed, { racks: chance(0.5) })),
      readFileSync(pick(GROUP_FILES), 'utf8'),
      ...(chance(0.3) ? [ODD_NAMES] : []),
    ]);
    const file = scratchFile('my input.txt', text);
    const pasted = readInput(text, 'shop', 'group');
    const { topics, members } = pasted.content.snapshot.group;
    const [topic, size] = pick(Object.entries(topics));
    const some = (...options) => options.filter(() => chance(0.4)).flat();
    const source = [file, ...(pasted.group ? ['--group', pasted.group] : []), ...some(['--client', pick(CLIENTS)])];
    const whatIfs = some(
      ['--add', `${1 + below(3)}`],
      members.length > 0 ? ['--remove', pick(members).id] : [],
      ['--partitions', `${topic}=${size + below(4)}`],
      ['--seed', '7'],
    );
    const args = pick([
      undefined,
      ['inspect', ...source],
      ['compare', ...source, ...whatIfs],
      ['compare', ...source, ...whatIfs],
      ['compare', '--members', '3', '--partitions', 'orders=4', ...some(['--add', '2'])],
    ]);
    const { content, printed } = args ? await pageMadeBy(args) : pasted;
    if (args?.[0] === 'compare')
      expect(comparedOn(content, applyChanges(changeableGroup(content), [])), `seed ${seed}`).toEqual(printed);

    const applied = randomGroupChanges(seed, content);
    const shown = comparedOn(content, applied);
    expect(await offersOf(applied, file), `seed ${seed}: ${applied.command.line}`).toEqual([shown, shown]);
    if (applied.isChanged && !applied.command.first.startsWith('download')) withOptions++;
  }
  expect(withOptions).toBeGreaterThan(90);
});

function randomScenarioChanges(seed, content) {
  const { below, pick, chance } = dice(seed);
  const member = pick([...content.file.members.map(({ id }) => id), 'n1', 'new-1']);
  const edits = [
    { scope: 'shared', set: { 'max.poll.interval.ms': pick(['20000', '900000', '0', '']) } },
    { scope: 'shared', set: { processing: pick(['3ms', ' 10ms to 30ms', 'soon']) } },
    { scope: 'all', set: { members: String(below(7)) } },
    { scope: 'all', set: { duration: pick(['10s', '3m']) } },
    { scope: 'shared', strategy: pick(['range', 'cooperative-sticky', 'uniform']) },
    ...(seed % 3 === 0 ? [{ scope: 'member', member, set: { processing: '40ms' } }, { scope: 'static' }] : []),
  ];
  const input = changeableScenario(content);
  const changes = seeds(1 + below(4)).reduce((all) => withEdit(all, pick(edits)), []);
  const { value } = applyChanges(input, changes);
  const offers = chance(0.5) ? playedOn(content, value).findings.flatMap(({ remedies }) => remedies) : [];
  const offer = offers.find((each) => editsFor(each, value).length > 0);
  return applyChanges(input, asJson(offer ? withAdvice(changes, offer, value) : changes));
}

function playedOn(content, file) {
  const { lanes: _, partitions, ...shown } = compute({ ...content, file }).run;
  return asJson(shown);
}

test("every command and download on a scenario's page gives the page's figures", async () => {
  const settings = scratchFile('consumer.properties', 'group.id=g\nmax.poll.interval.ms=25000');
  let withOptions = 0;
  for (const seed of seeds(120)) {
    const { below, chance } = dice(seed + 1e6);
    const { scenario } = randomScenario(seed, true);
    const text = STYLES[seed % 3]({ ...scenario, seed });
    const file = scratchFile('my input.txt', text);
    const options = [
      ['--set', `duration=${1 + below(30)}s`],
      ['--set', `members=${scenario.members.length + 1}`],
      ['--set', 'max.poll.interval.ms='],
      ['--processing', '15ms'],
      ['--strategy', 'range'],
      ['--seed', '9'],
      scenario.client === 'java' ? ['--config', settings] : [],
    ].filter(() => chance(0.35));
    const { content, printed } = chance(0.2)
      ? readInput(text, '', undefined)
      : await pageMadeBy(['simulate', file, ...options.flat()]);
    if (printed)
      expect(playedOn(content, applyChanges(changeableScenario(content), []).value), `seed ${seed}`).toEqual(printed);

    const applied = randomScenarioChanges(seed, content);
    const shown = playedOn(content, applied.value);
    expect(await offersOf(applied, file), `seed ${seed}: ${applied.command.line}`).toEqual([shown, shown]);
    if (applied.isChanged && !applied.command.first.startsWith('download')) withOptions++;
  }
  expect(withOptions).toBeGreaterThan(40);
});

test('a page from a cluster offers its download, which leaves out traffic that was too thin to judge by', async () => {
  const group = { topics: { t: 4 }, members: [{ id: 'a' }, { id: 'b' }], produce: { t: [0.5, 0, 0, 0] } };
  const content = { kind: 'group', snapshot: { group, sampleMs: 5000, client: 'sarama', notes: [] }, options: {} };
  const applied = applyChanges(changeableGroup(content), withNewMember([], content));
  expect(applied.command.line).toBe('kafka-rebalance compare group.yaml');
  expect((await offersOf(applied))[0]).toEqual(comparedOn(content, applied));
});

test("a page's command keeps a custom assignor, also on a download", async () => {
  const module = scratchFile('mine.mjs', "export default { name: 'mine', assign: () => ({ c1: { t: [0] } }) };");
  const made = await pageMadeBy(['compare', '--members', '1', '--partitions', 't=1', '--strategy', module]);
  for (const content of [made.content, { ...made.content, source: undefined }]) {
    const unchanged = applyChanges(changeableGroup(content), []);
    expect((await offersOf(unchanged))[0]).toEqual(comparedOn(content, unchanged));
    const [changed] = await offersOf(applyChanges(changeableGroup(content), withNewMember([], content)));
    expect(changed.strategies.at(-1)).toMatchObject({ strategy: 'mine', idle: 1 });
  }
});

test("the page of a custom assignor's run shows what its command prints", async () => {
  const file = scratchFile(
    'custom.yaml',
    'topics: { t: 2 }\nmembers: 2\nduration: 20s\nconfig: { fetch.min.bytes: 9 }',
  );
  const options = ['--strategy', 'examples/failover-assignor.js', '--seed', '3', '--set', 'members=3'];
  const { content, printed } = await pageMadeBy(['simulate', file, ...options]);
  const applied = applyChanges(changeableScenario(content), []);
  expect([playedOn(content, applied.value), await run(argumentsIn(applied.command))]).toEqual([printed, printed]);
});

test("with --strategy all, a page's command gives each strategy's figures after any change", async () => {
  for (const seed of seeds(15)) {
    const file = scratchFile('all.yaml', JSON.stringify(randomScenario(seed, true).scenario));
    const { content } = await pageMadeBy(['simulate', file, '--strategy', 'all']);
    const applied = randomScenarioChanges(seed, content);
    const { sideBySide } = compute(scenarioTask(content, applied));
    const [{ runs }] = await offersOf(applied, file);
    // The command lists first the strategy that was picked.
    const byName = (all) =>
      Object.fromEntries(all.map(([name, { rebalances, totals }]) => [name, { rebalances, totals }]));
    expect(asJson(byName(sideBySide)), `seed ${seed}`).toEqual(byName(runs.map((each) => [each.strategy, each])));
  }
});

test("a scenario's page and its download say what is not simulated, as the command does", async () => {
  const text = 'topics: { t: 2 }\nmembers: 2\nproduce: { t: 1 }\nconfig: { fetch.min.bytes: 9, fetch.max.wait.ms: 9 }';
  const file = scratchFile('unused.yaml', text);
  const { content, printed } = await pageMadeBy(['simulate', file]);
  expect(printed.findings.map(({ code }) => code)).toEqual(['not-simulated']);
  for (const each of [content, readInput(text, '', undefined).content]) {
    const applied = applyChanges(changeableScenario(each), []);
    expect([playedOn(each, applied.value), ...(await offersOf(applied, file))]).toEqual([printed, printed, printed]);
  }
});

const PASTED = ['cases/settings', 'cases/logs', 'settings'].flatMap((folder) =>
  readdirSync(`test/fixtures/${folder}`, { recursive: true, withFileTypes: true })
    .filter((each) => each.isFile() && each.name !== 'expected.json')
    .map(({ parentPath, name }) => `${parentPath}/${name}`),
);

test("the playground's command for settings or a log gives the page's findings, or its error", async () => {
  const saved = scratchFile(NAME);
  const here = (value) => JSON.parse(JSON.stringify(value).replaceAll(saved, NAME));
  const outcomeOf = (work) => work().catch(({ message }) => here(message));
  let judged = 0;
  for (const [seed, path] of PASTED.entries()) {
    const text = readFileSync(path, 'utf8');
    scratchFile(NAME, text);
    for (const kind of ['settings', 'log']) {
      const processing = dice(seed).pick(['', '800ms', ' 2 s ']);
      const shown = await outcomeOf(async () => asJson(judgeFile({ kind, text, processing })));
      const args = shown.command ? argumentsIn(shown.command) : ['check', 'FILE'];
      const printed = await outcomeOf(async () => here(await run(args.map((word) => word.replace('FILE', saved)))));
      expect(shown.diagnosis ?? shown.findings ?? shown, `${path} as ${kind}`).toEqual(
        kind === 'log' ? printed : (printed.findings ?? printed),
      );
      if (kind === 'settings' && shown.consumers?.length > 0) judged++;
    }
  }
  expect(judged).toBeGreaterThan(40);
});
