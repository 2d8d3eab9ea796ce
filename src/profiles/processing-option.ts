import type { SettingsOf } from './profile.ts';
import { matching, oneOf, whole } from './syntax.ts';

export const PROCESSING_KEYS = ['processing.concurrency', 'processing.orderBy', 'processing.deadLetterTopic'] as const;

/** The parts of this package's `processing` option that advice reads and writes. */
export const PROCESSING_SETTINGS: SettingsOf<(typeof PROCESSING_KEYS)[number]> = {
  'processing.concurrency': { name: 'processing.concurrency', syntax: whole(1), default: 0 },
  'processing.orderBy': {
    name: 'processing.orderBy',
    syntax: oneOf({ key: 'key', partition: 'partition', none: 'none' } as const, 'exact'),
    default: 'key',
  },
  'processing.deadLetterTopic': {
    name: 'processing.deadLetterTopic',
    syntax: matching(/^[\w.-]{1,249}$/, 'the name of a topic'),
    default: '',
  },
};

export const isProcessingKey = (key: string): boolean => Object.hasOwn(PROCESSING_SETTINGS, key);
