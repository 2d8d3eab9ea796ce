import { about, type Problem } from '../../advice/finding.ts';
import { act } from '../../advice/remedy.ts';
import type { ConsumerConfig, ReadSettings } from '../../diagnose/consumer-config.ts';
import type { Client } from '../../profiles/profile.ts';
import { findConsumers } from './consumers.ts';
import { readUnits } from './formats/units.ts';

/** A longer file is searched only for Java's dump. */
export const MOST_CHARACTERS = 16 * 2 ** 20;
const DUMP_ADVICE =
  'On the JVM, give a log with the "ConsumerConfig values:" that the client prints as it starts: that is the truth under any framework.';
export const LOG_LINE = /^.{0,60}\d\d:\d\d:\d\d.{0,80}\b(INFO|WARN|ERROR|DEBUG)\b/m;

export interface SettingsFile {
  file: string;
  /** Undefined for a file that is too long to be settings. */
  text: string | undefined;
  dumps: ConsumerConfig[];
}

export function readSettings(files: SettingsFile[], client?: Client): ReadSettings {
  const units = files.flatMap(({ file, text = '', dumps }) =>
    dumps.length > 0 || LOG_LINE.test(text) ? [] : readUnits(text, file),
  );
  const found = findConsumers(units, client);
  const consumers = [...found.consumers, ...files.flatMap(({ dumps }) => dumps)];
  const withConsumer = new Set(consumers.filter(({ unread }) => !unread).map(({ at }) => at.file));
  // A broker's file counts for the consumers of the others.
  for (const { places } of consumers) for (const { file } of places.values()) withConsumer.add(file);
  const without = files
    .filter(({ file }) => !withConsumer.has(file))
    .map(
      ({ file }): Problem => ({
        code: 'no-settings',
        severity: 'info',
        subject: about('input', file),
        message: `${file} holds no consumer whose settings can be read here, so nothing in it is judged.`,
        remedies: [
          act(
            "Give the settings of a Java or librdkafka client, Spring, Quarkus, Micronaut, Kafka Connect or .NET, or a Node client's options.",
          ),
          act(DUMP_ADVICE),
        ],
        evidence: [{ file, line: 1 }],
      }),
    );
  const unplaced = found.problems.map((each) =>
    withConsumer.has(each.evidence?.[0].file ?? '')
      ? { ...each, remedies: [...each.remedies, act(DUMP_ADVICE)] }
      : each,
  );
  return { consumers: consumers.filter(({ unread }) => !unread), doubts: [...without, ...unplaced] };
}
