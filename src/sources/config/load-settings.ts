import { invalidAt, KafkaRebalanceError } from '../../text/error.ts';
import { feedText } from '../logs/log-text.ts';
import { displayName } from '../read-text.ts';
import { DumpScanner } from './java-dump.ts';
import { MOST_CHARACTERS, type SettingsFile } from './read-settings.ts';

export async function loadSettingsFile(path: string): Promise<SettingsFile> {
  const file = displayName(path);
  const scanner = new DumpScanner(file);
  const loaded: SettingsFile = { file, text: '', dumps: [] };
  await feedText(path, {
    push(piece) {
      const { text } = loaded;
      scanner.push(piece);
      loaded.text = text === undefined || text.length + piece.length > MOST_CHARACTERS ? undefined : text + piece;
    },
    end: () => Object.assign(loaded, { dumps: scanner.end() }),
  });
  if (loaded.text === undefined && loaded.dumps.length === 0) {
    throw new KafkaRebalanceError(
      'LIMIT_EXCEEDED',
      `${file}: past the limit of 16 MiB for settings, and it has no "ConsumerConfig values:".`,
    );
  }
  if (loaded.text?.trim() === '')
    throw invalidAt(file, undefined, "this is empty. Give a consumer's settings, or its log.");
  return loaded;
}
