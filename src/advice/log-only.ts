import { PROFILES } from '../profiles/clients.ts';
import type { LogOnlyClient } from '../profiles/logs/pattern.ts';
import { LOG_ONLY_CLIENTS, type Writer } from '../profiles/logs/writers.ts';
import { unreadSettings } from '../profiles/settings.ts';
import { lowerFirst } from '../text/words.ts';
import type { Finding, Problem } from './finding.ts';
import { advise } from './offer.ts';
import { act, type Remedy } from './remedy.ts';

/** A remedy for a client of which only the names of some settings are known. */
function inWordsOf({ names }: LogOnlyClient, { kind }: Remedy): string | false | undefined {
  const texts: Partial<Record<Remedy['kind'], string | undefined>> = {
    'lengthen-session': `Raise ${names.session} above the longest pause.`,
    'lengthen-rebalance-timeout': `Raise ${names.rebalanceTimeout} above the longest work in hand.`,
    'lengthen-work-limit': `Raise ${names.rebalanceTimeout} to twice the time of the slowest batch.`,
    'shorten-batch': names.batch && `Lower ${names.batch} until a batch takes under half of ${names.rebalanceTimeout}.`,
    'use-static-membership':
      names.instanceId && `Give each member a ${names.instanceId} of its own, and a session longer than its restart.`,
  };
  return texts[kind];
}

/** Advice for the clients that wrote a log. With none known, it is for every client that has a profile. */
export function adviseWriters(problem: Problem, writers: Writer[], hasPlugin: boolean): Finding {
  const profiles = PROFILES.filter(({ name }) => writers.length === 0 || writers.includes(name));
  const others = LOG_ONLY_CLIENTS.filter(({ name }) => writers.includes(name));
  const remedies = problem.remedies.flatMap((remedy) => [
    remedy,
    ...others.flatMap((client) => {
      const text = inWordsOf(client, remedy);
      return text ? act(writers.length > 1 ? `In ${client.title}: ${lowerFirst(text)}` : text) : [];
    }),
  ]);
  return advise(
    { ...problem, remedies },
    profiles.map((profile) => unreadSettings((hasPlugin && profile.withPlugin) || profile)),
  );
}
