import type { Command } from 'commander';
import { examine } from '../diagnose/doctor/examine.ts';
import {
  type ConsumerConfig,
  overridesFiles,
  type ReadSettings,
  underCode,
} from '../diagnose/settings/consumer-config.ts';
import { loadSettingsFiles } from '../library/settings-input.ts';
import { CLIENTS } from '../profiles/clients.ts';
import { hasProcessing } from '../profiles/concurrency.ts';
import type { Client } from '../profiles/profile.ts';
import type { Settings } from '../profiles/settings.ts';
import { NO_PROCESSING, type Start, scenarioOf, withSettings, withStrategyOf } from '../scenario/from-group.ts';
import { override } from '../scenario/override.ts';
import { asProfile } from '../scenario/parse-values.ts';
import { readScenarioText } from '../sources/group-text.ts';
import { displayName, readText } from '../sources/read-text.ts';
import { formatDuration } from '../text/duration.ts';
import { invalid, invalidAt } from '../text/error.ts';
import { listSome, quote } from '../text/words.ts';
import { unreadConcurrencyIn, unreadValueIn } from '../tune/unread-concurrency.ts';
import { clientOption, duration, keyAndValue, repeatable, wholeNumber } from './arguments.ts';
import { addLiveOptions, type LiveOptions, namedGroup, sampleOption, sinceOption } from './live.ts';
import { readGroupWithTraffic } from './live-scenario.ts';
import { note } from './output.ts';

export interface ScenarioOptions extends LiveOptions {
  since: number;
  config?: string[];
  client?: Client;
  processing?: number;
  set?: [string, string][];
  seed?: number;
  json?: boolean;
  html?: string;
}

export function addScenarioInput(command: Command): Command {
  return addLiveOptions(command)
    .argument('[scenario]', 'a scenario file, or - for standard input')
    .option('--group <id>', 'the live group to start from')
    .addOption(sinceOption())
    .addOption(sampleOption('watch a live group for this long; by default, only if its history is not enough'))
    .option(
      '--config <file>',
      "the consumer's settings, as for check; repeat it for a profile's file",
      repeatable(String),
    )
    .addOption(clientOption())
    .option('--processing <time>', 'the time to process one record, such as 20ms', duration)
    .option(
      '--set <key=value>',
      'override a setting, members, processing, client or duration; KEY= removes one',
      repeatable((text) => keyAndValue(text, 'max.poll.records=100')),
    )
    .option('--seed <n>', 'the seed for processing times and the random strategy (default: 1)', wholeNumber)
    .option('--json', 'print JSON');
}

export function overridesOf({ set = [], processing, client }: ScenarioOptions): Record<string, string> {
  return {
    ...(processing !== undefined && { processing: `${processing}ms` }),
    ...(client && { client }),
    ...Object.fromEntries(set),
  };
}

function consumerIn({ consumers, doubts }: ReadSettings, [path]: string[], group: string | undefined): ConsumerConfig {
  const base = consumers.filter(({ profile }) => !profile);
  const named = base.filter(({ groupId }) => group !== undefined && groupId === group);
  // A listener's annotation and the application's file need not both name the group.
  const isUnnamedPart = (each: ConsumerConfig): boolean =>
    each.groupId === undefined && named.every((one) => overridesFiles(one) !== overridesFiles(each));
  const fitting = named.length > 0 ? [...named, ...base.filter(isUnnamedPart)] : base;
  if (fitting.length === 0)
    throw invalid(
      doubts[0]?.message ??
        `${displayName(path)} has settings only under profiles, and none is active. Give one profile's file, or set spring.profiles.active.`,
    );
  const inFiles = fitting.filter((each) => !overridesFiles(each));
  const rivals = inFiles.length > 0 && inFiles.length === fitting.length - 1 ? inFiles : fitting;
  if (new Set(rivals.map(({ name }) => name)).size > 1)
    throw invalidAt(
      displayName(path),
      undefined,
      `this has several consumers: ${listSome(fitting.map(({ name }) => name))}. Pick one by its group id with --group.`,
    );
  const consumer = underCode(rivals[rivals.length - 1], fitting);
  const refused = consumer.problems.find(({ severity }) => severity === 'error');
  if (refused)
    throw invalidAt(
      refused.evidence?.[0].file ?? consumer.at.file,
      refused.evidence?.[0].line,
      `${refused.message} Run check on it.`,
    );
  asProfile(consumer.settings.profile.name, ['client']);
  if (!consumer.settings.profile.play)
    throw invalid(
      `the simulator has no model of ${consumer.framework}, which polls in its own way. Run check on its settings instead.`,
    );
  return consumer;
}

/** What a file sets without reaching the client is not in the run either. */
const withStrays = (start: Start, consumer: ConsumerConfig | undefined): Start => ({
  ...start,
  assumed: [...start.assumed, ...(consumer?.problems.filter(({ severity }) => severity === 'warning') ?? [])],
});

type Use<Result> = (start: Start, spelling: Settings | undefined) => Result;

/** Calls `use` with the scenario that the arguments name, so that its errors get their line in the file. */
export async function withScenario<Result>(
  path: string | undefined,
  options: ScenarioOptions,
  use: Use<Result>,
): Promise<Result> {
  const { bootstrapServer, config, client } = options;
  if ((path === undefined) === (bootstrapServer === undefined))
    throw invalid('give one source: a scenario file, - for standard input, or --bootstrap-server with --group.');
  const group = path === undefined ? namedGroup(options) : options.group;
  const read = config && (await loadSettingsFiles(config, client));
  const consumer = config && read && consumerIn(read(), config, group);
  if (group !== undefined && consumer?.groupId !== undefined && consumer.groupId !== group)
    note(`${consumer.at.file} names another group than ${quote(group)}.`);
  const consumerFor = (shown: unknown): ConsumerConfig | undefined =>
    config && read && consumerIn(read(CLIENTS.find((name) => name === String(shown).toLowerCase())), config, group);
  if (path !== undefined) {
    const [text, file] = [await readText(path), displayName(path)];
    const own = consumer && consumerFor(readScenarioText(text, file, ({ client }) => client));
    const settings = own?.settings;
    return readScenarioText(text, file, (scenario) =>
      use(
        {
          ...withStrays(withSettings(scenario, settings, false), own),
          group: group ?? consumer?.groupId,
          unreadConcurrency: unreadValueIn(settings, overridesOf(options)),
        },
        settings,
      ),
    );
  }
  const { snapshot, timeline } = await readGroupWithTraffic(options, namedGroup(options));
  const seen = scenarioOf({ ...snapshot, client: client ?? snapshot.client });
  const own = consumerFor(seen.client);
  const settings = own?.settings;
  const { scenario, note: replaced } = withStrategyOf(seen, overridesOf(options).client ?? settings?.profile.name);
  if (replaced) note(replaced);
  const isGiven = 'processing' in overridesOf(options);
  const examination = examine(timeline, { settings, recordMs: options.processing });
  const recordMs = isGiven ? undefined : examination.recordMs;
  if (recordMs)
    note(
      `Each record takes ${formatDuration(recordMs)}, as measured on a member that always had records waiting${settings && hasProcessing(settings) ? ', if all its handlers were busy. Give --processing to have that checked' : ''}.`,
    );
  const measured = recordMs ? { ...scenario, processing: `${Number(recordMs.toPrecision(3))}ms` } : scenario;
  const known = withStrays(withSettings(measured, settings, true), own);
  // `--processing` says how long a record takes, and `--set processing` asks what another time would do.
  const stated = { ...overridesOf(options), processing: `${options.processing ?? 0}ms` };
  const start = {
    ...known,
    group,
    unreadConcurrency:
      unreadValueIn(settings, stated) ?? unreadConcurrencyIn(examination, override(known.scenario, { set: stated })),
  };
  return use(isGiven || recordMs ? start : { ...start, assumed: [...start.assumed, NO_PROCESSING] }, settings);
}
