import type { ReadSettings } from '../diagnose/consumer-config.ts';
import type { Client } from '../profiles/profile.ts';

export async function readSettingsFiles(paths: string[], client: Client | undefined): Promise<ReadSettings> {
  // The parser of JavaScript is large, so only commands that read settings load it.
  const { loadSettingsFile } = await import('../sources/config/load-settings.ts');
  const { readSettings } = await import('../sources/config/read-settings.ts');
  const files = [];
  for (const path of new Set(paths)) files.push(await loadSettingsFile(path));
  return readSettings(files, client);
}
