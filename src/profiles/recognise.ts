import { PROFILES } from './clients.ts';
import type { Client, Clues } from './profile.ts';

/** The client of all of these members, if each shows it or nothing, and one shows it. */
export function recogniseClient(members: readonly Clues[]): Client | undefined {
  const shown = new Set(members.flatMap((clues) => PROFILES.find((profile) => profile.shows(clues))?.name ?? []));
  return shown.size === 1 ? [...shown][0] : undefined;
}
