import type { ReadSettings } from '../diagnose/settings/consumer-config.ts';
import type { Client } from '../profiles/profile.ts';
import type { SettingsFile } from '../sources/config/read-settings.ts';

/** Reads each file once. The result gives their settings, for the client that other evidence has shown, if any. */
export async function loadSettingsFiles(
  paths: string[],
  chosen: Client | undefined,
  signal?: AbortSignal,
): Promise<(shown?: Client) => ReadSettings> {
  // The parsers of code are large, so only commands that read settings load them.
  const { loadSettingsFile } = await import('../sources/config/load-settings.ts');
  const { readSettingsFor } = await import('../sources/config/read-settings.ts');
  const files: SettingsFile[] = [];
  for (const path of new Set(paths)) {
    signal?.throwIfAborted();
    files.push(await loadSettingsFile(path));
  }
  return (shown) => readSettingsFor(files, chosen, shown);
}
