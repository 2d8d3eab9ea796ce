// What the cures for a backlog and for a failing record come to in each client.

import { hasProcessing, threadsOf } from '../profiles/concurrency.ts';
import { STRATEGY, type Values } from '../profiles/keys.ts';
import { nameOf, type Settings, strategyIn, usesNewProtocol } from '../profiles/settings.ts';
import { percent, plural, sentences } from '../text/words.ts';
import { type Change, has, knows, type Result, type Table, useStrategy } from './change.ts';
import { lineIn, linesFor } from './lines.ts';
import type { BacklogKind } from './remedy.ts';

const SAFE = 'The handler must be safe to run side by side.';
const KEY_ORDER =
  'Each key stays in order, so the busiest key sets a limit, and records without a key count as one key.';
const SHARE_GROUPS = 'Where order does not matter, a share group (Kafka 4.2) spreads a partition over many consumers.';
const BY_HAND = 'That takes a queue for each key in your own code, and commits only up to the first unfinished record.';

/** Where the time per record is not known. */
const FIRST_TRY = 10;

const inAnyOrder = ({ profile }: Settings): string =>
  `${SHARE_GROUPS} ${profile.recipes?.shareConsumer ?? 'That takes a client with a share consumer.'}`;

/** Undefined for a client without that option. */
function withProcessing(settings: Settings, set: Partial<Values>, text: string): Change | undefined {
  const { takesProcessing, withPlugin } = settings.profile;
  if (!takesProcessing) return undefined;
  if (hasProcessing(settings)) return { set, showsLines: true, text: `${text} In the processing option:` };
  const { name, from } = takesProcessing;
  const plugIn = withPlugin && useStrategy(settings, 'cooperative-sticky');
  return {
    set: { ...plugIn?.set, ...set },
    unset: ['partitionsConsumedConcurrently'],
    showsLines: true,
    text: sentences(
      text,
      'It needs eachMessage and auto-commit, and no commits of your own.',

      settings.hasPluginOptions
        ? `Add this to the options of ${name}.`
        : `Import ${name} from ${from}${plugIn || settings.unknown.size === 0 ? '' : ', and keep any options that you pass to it now'}.`,
      plugIn &&
        'In the line to paste, the last assigner lets it join a running group. Remove that one in a later deploy.',
    ),
  };
}

/** Range gives nothing to more members than a topic has partitions. */
function pastRange(settings: Settings, members: number, largestTopic: number): Change {
  const isRange = strategyIn(settings.profile, settings.values[STRATEGY][0])?.assignor.name === 'range';
  const change =
    isRange &&
    !usesNewProtocol(settings) &&
    members > largestTopic &&
    useStrategy(
      settings,
      settings.profile.incremental && !settings.profile.refuses.mixedStrategies ? 'cooperative-sticky' : 'roundrobin',
    );
  return change
    ? { ...change, text: sentences('Range would leave members idle, so change the strategy too.', change.text) }
    : {};
}

export const BACKLOG_CHANGES: Table<BacklogKind> = {
  'handle-by-partition'({ handlers, held, members, size, largestTopic }, settings): Result {
    if (has(settings, 'num.stream.threads')) {
      const threads = Math.ceil(members / Math.ceil(size / threadsOf(settings)));
      const { set, text } = pastRange(settings, members, largestTopic);
      const isKnown = knows(settings, 'num.stream.threads');
      return (
        threads > threadsOf(settings) && {
          set: { 'num.stream.threads': threads, ...set },
          showsLines: true,
          text: sentences(
            `Run ${plural(threads, 'thread')} in each process${isKnown ? '' : `, if it has one now, or else enough for ${members} in all`}.`,
            `Each thread is a member of the group, so each partition stays in order. ${SAFE}`,
            settings.profile.recipes?.threads,
            text,
          ),
        }
      );
    }
    if (!has(settings, 'partitionsConsumedConcurrently') || hasProcessing(settings) || settings.profile.play?.cache)
      return undefined;
    // The measured speed can already be that of several handlers.
    const partitions = knows(settings, 'partitionsConsumedConcurrently') ? handlers : held;
    return (
      partitions > settings.values.partitionsConsumedConcurrently && {
        set: { partitionsConsumedConcurrently: partitions },
        showsLines: true,
        text: `Handle each member's partitions side by side. Each partition stays in order. ${SAFE} In the options of run(), which in NestJS are options.run:`,
      }
    );
  },

  'handle-by-key'({ handlers = FIRST_TRY, needsKeyOrder, onlyBySetting }, settings): Result {
    const { profile, values } = settings;
    if (!hasProcessing(settings)) {
      const text = `Handle records side by side with the processing option. ${KEY_ORDER} ${SAFE}`;
      const obstacle = settings.besideProcessing ?? (!values['enable.auto.commit'] && 'commits of your own');
      if (profile.takesProcessing && obstacle)
        return (
          !onlyBySetting && {
            text: `The processing option handles a partition's keys side by side, but not with ${obstacle}. Move to eachMessage with auto-commit, and run this again for the line to paste.`,
          }
        );
      if (profile.takesProcessing) return withProcessing(settings, { 'processing.concurrency': handlers }, text);
      const recipe = profile.recipes?.byKey?.(handlers, {
        name: nameOf(settings, 'max.poll.records'),
        records: values['max.poll.records'],
      });
      return (
        !onlyBySetting && {
          text: sentences(
            `Handle the records of a partition side by side. ${KEY_ORDER} ${SAFE}`,
            recipe?.text ?? `${BY_HAND} ${inAnyOrder(settings)}`,
          ),
          lines: recipe?.lines,
        }
      );
    }
    if (!knows(settings, 'processing.concurrency'))
      return {
        text: `Raise concurrency in the processing option to ${handlers} times its value. With orderBy: 'partition', change that to 'key'. ${KEY_ORDER}`,
      };
    const changesOrder = needsKeyOrder && values['processing.orderBy'] === 'partition';
    return withProcessing(
      settings,
      {
        'processing.concurrency': Math.max(handlers, values['processing.concurrency']),
        ...(changesOrder && { 'processing.orderBy': 'key' }),
      },
      changesOrder
        ? `Keep only each key in order, and no longer each partition. ${SAFE}`
        : 'Run more handlers at once. The order stays as it is.',
    );
  },

  'handle-in-any-order': ({ handlers }, settings) =>
    withProcessing(
      settings,
      {
        'processing.concurrency': Math.max(handlers, settings.values['processing.concurrency']),
        'processing.orderBy': 'none',
      },
      `If order does not matter, as for records without a key, handle them in any order. ${SAFE}`,
    ) ?? { text: inAnyOrder(settings) },

  'add-members'({ members, headroom, largestTopic }, settings) {
    const threads = threadsOf(settings);
    const processes = Math.ceil(members / threads);
    const amount = threads > 1 ? `${processes} processes` : plural(members, 'member');
    const { set, text } = pastRange(settings, members, largestTopic);
    return {
      // Not as `set`, which would be taken for the whole cure.
      lines: set && linesFor({ [STRATEGY]: String(set[STRATEGY]) }, settings),
      text: sentences(
        `Run ${amount}${headroom === undefined ? ', which only just keep up' : `, which leaves room for ${percent(headroom)} more traffic`}.`,
        settings.profile.recipes?.members,
        text,
      ),
    };
  },

  'dead-letter'({ topic = 'TOPIC' }, settings): Result {
    const { profile, values, spell } = settings;
    const name = `${topic}-dlt`;
    const create = `Create the topic ${name}, and have a record that keeps failing sent there.`;
    if (hasProcessing(settings))
      return (
        !values['processing.deadLetterTopic'] &&
        withProcessing(settings, { 'processing.deadLetterTopic': name }, create)
      );
    // This keeps the order and the concurrency that it has.
    const set = {
      'processing.concurrency': values.partitionsConsumedConcurrently,
      'processing.orderBy': 'partition',
      'processing.deadLetterTopic': name,
    } as const;
    const recipe = profile.recipes?.deadLetters?.(name, { spell, setting: (key, text) => lineIn(settings, key, text) });
    if (recipe) return { text: `${create} ${recipe.text}`, lines: recipe.lines };
    const mayProcess = !settings.besideProcessing && values['enable.auto.commit'];
    return (
      (mayProcess &&
        withProcessing(
          settings,
          set,
          sentences(
            create,
            'The processing option does that after 5 attempts.',
            !knows(settings, 'partitionsConsumedConcurrently') &&
              'If you set partitionsConsumedConcurrently, give concurrency that value.',
          ),
        )) || {
        text: 'Have the handler catch the error, write that record to a dead-letter topic, and go on once the write has succeeded.',
      }
    );
  },
};
