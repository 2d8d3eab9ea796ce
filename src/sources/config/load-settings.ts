import type { ReadSettings } from '../../diagnose/settings/consumer-config.ts';
import type { Client } from '../../profiles/profile.ts';
import { neighboursOfNamed } from '../folder/neighbours.ts';
import { searchFolders, withEmptyFolders } from '../folder/search.ts';
import { feedText } from '../logs/log-text.ts';
import { displayName } from '../read-text.ts';
import { NamedFileReader } from './named-file-reader.ts';
import { readSettingsFor, type SettingsFile } from './read-settings.ts';

export interface LoadedSettings {
  files: SettingsFile[];
  read(chosen: Client | undefined, shown?: Client): ReadSettings;
}

/** Reads the named files, and those of the folders that may have a consumer's settings. */
export async function loadSettings(paths: string[], signal?: AbortSignal): Promise<LoadedSettings> {
  const { named, contents } = await searchFolders(paths, { signal });
  const texts = new Map<string, string>();
  const neighbours = neighboursOfNamed(named, texts);
  const own: SettingsFile[] = [];
  for (const path of named) {
    signal?.throwIfAborted();
    const reader = new NamedFileReader(displayName(path));
    await feedText(path, reader);
    texts.set(path, reader.result.text ?? '');
    own.push({ ...reader.result, neighbours });
  }
  const files = [...own, ...contents.flatMap(({ settings }) => settings)];
  const folders = contents.map(({ folder }) => folder);
  return { files, read: (chosen, shown) => withEmptyFolders(readSettingsFor(files, chosen, shown), folders) };
}
