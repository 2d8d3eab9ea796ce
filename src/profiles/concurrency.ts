// How many records a consumer handles at once, and in which order.

import type { Order } from './keys.ts';
import { PROCESSING_KEYS } from './processing-option.ts';
import type { Settings } from './settings.ts';

/** Of one member of the group. */
export interface Concurrency {
  handlers: number;
  order: Order;
  /** It hands out each partition's part of a fetch whole, and fetches again only when all of them are handled. */
  waitsForFetch: boolean;
}

export const ONE_AT_A_TIME: Concurrency = { handlers: 1, order: 'partition', waitsForFetch: false };

/** Whether it has the `processing` option of this package. */
export const hasProcessing = ({ values }: Settings): boolean => values['processing.concurrency'] > 0;

/** While it has a backlog, which is what decides whether that ends. */
export const concurrencyOf = (settings: Settings): Concurrency =>
  settings.profile.play?.cache && !hasProcessing(settings) ? ONE_AT_A_TIME : concurrencyAtBest(settings);

export function concurrencyAtBest(settings: Settings): Concurrency {
  const { values, profile } = settings;
  return hasProcessing(settings)
    ? { handlers: values['processing.concurrency'], order: values['processing.orderBy'], waitsForFetch: false }
    : {
        handlers: values.partitionsConsumedConcurrently,
        order: 'partition',
        waitsForFetch: profile.play?.loop === 'fetches',
      };
}

/** How many members of the group one process is. */
export const threadsOf = ({ values }: Settings): number => values['num.stream.threads'];

/** For members that are seen to have `processing`, whatever their settings say. */
export function withProcessingOn(settings: Settings): Settings {
  if (hasProcessing(settings) || !settings.profile.takesProcessing) return settings;
  const { profile, values, unknown } = settings;
  return {
    ...settings,
    profile: profile.withPlugin ?? profile,
    values: { ...values, 'processing.concurrency': 1 },
    unknown: new Set([...unknown, ...PROCESSING_KEYS]),
  };
}
