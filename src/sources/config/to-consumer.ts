import type { Problem } from '../../advice/finding.ts';
import { about } from '../../advice/finding.ts';
import { act } from '../../advice/remedy.ts';
import type { ConsumerConfig } from '../../diagnose/consumer-config.ts';
import { profileOf } from '../../profiles/clients.ts';
import type { Key } from '../../profiles/keys.ts';
import type { Client } from '../../profiles/profile.ts';
import { plainName } from '../../text/words.ts';
import type { Dialect } from './dialects/dialect.ts';
import { guessClient } from './guess-client.ts';
import type { Found } from './interpret.ts';
import { interpret } from './interpret.ts';
import type { Layer, Sorted } from './sort-entries.ts';
import { BASE } from './sort-entries.ts';

export function toConsumer(
  { unit, unplaced }: Sorted,
  dialect: Dialect,
  { profile, scope, stack, inherited }: { profile: string; scope: string; stack: Layer[]; inherited: Found[] },
  chosen: Client | undefined,
): ConsumerConfig {
  const { file, code } = unit;
  const own = stack.flatMap(({ winners }) => [...winners.values()]);
  const named = dialect.profile && (!chosen || chosen === dialect.profile.name) ? undefined : (chosen ?? code?.client);
  const client = named ? profileOf(named) : (dialect.profile ?? guessClient(own, code !== undefined));
  const { settings, places, problems } = interpret([...inherited, ...own], client, dialect, scope, unit);
  // The default must not be judged in place of a setting that may be there.
  for (const { key } of unplaced) if (!places.has(key)) (settings.unknown as Set<Key>).add(key);

  const fatal = client.refuses.unknownKeys && !dialect.dropsUnknownKeys;
  const astray = stack
    .slice(profile === BASE ? 0 : -1)
    .flatMap((layer) => layer.astray)
    .map(({ code, written, meant, line }): Problem => {
      const name = plainName(written);
      const outcome = fatal ? `and ${client.title} refuses to start with it` : 'so it has no effect';
      return {
        code,
        severity: fatal ? 'error' : 'warning',
        subject: about('setting', name),
        message:
          code === 'misspelt-key'
            ? `${name} is not a key that the client knows, ${outcome}.`
            : `${name} has no effect where it stands.`,
        remedies: [act(`Write it as ${plainName(meant)}.`)],
        evidence: [{ file, line }],
      };
    });
  const groupEntry = own.findLast(({ key }) => key === 'group.id' || key === 'groupId');
  const groupId = groupEntry?.value;
  const parts = [unit.name, dialect.title === '' ? undefined : scope].filter(Boolean) as string[];
  const name = (code && groupId) || parts.join('/') || groupId || scope || 'consumer';
  return {
    name: /^[\w./ -]{1,255}$/.test(name) ? name : 'consumer',
    groupId: groupEntry?.isDefault ? undefined : groupId || undefined,
    profile: profile === BASE ? undefined : profile.split(/ *, */).map(plainName).join(),
    at: { file, line: code?.line ?? stack.at(-1)?.line ?? 1 },
    framework: dialect.title || undefined,
    guessed: !named && !dialect.profile,
    caveat: code?.open
      ? 'Some of its options come from outside this file, so only those that are written here are judged.'
      : dialect.caveat,
    unread: Boolean(code?.open) && places.size === 0,
    handler: code?.handler ?? { takesBatches: own.some(({ key }) => key === 'eachBatch'), heartbeats: undefined },
    settings,
    places,
    problems: [...astray, ...problems],
  };
}
