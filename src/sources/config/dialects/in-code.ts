import { JAVA_BEHIND_A_LIBRARY } from '../../../profiles/java-frameworks.ts';
import type { Unit } from '../unit.ts';
import { type Dialect, SHARED } from './dialect.ts';
import { STREAMS } from './frameworks.ts';
import { SPRING } from './spring.ts';

const CAVEAT =
  'This assumes that the application passes these values on to its consumer, and sets no others elsewhere.';

/** The entries of a unit in code already have the client's own names. */
function inCode(role: Unit['role'], framework?: Partial<Dialect>): Dialect {
  return {
    title: '',
    ...framework,
    reader: (unit) => (unit.role === role ? ({ name }) => ({ scope: SHARED, key: name, rank: 1 }) : undefined),
    spell: (key) => key,
    caveat: [framework?.caveat, CAVEAT].filter(Boolean).join(' '),
  };
}

const LIBRARY = {
  title: 'a stream library',
  profile: JAVA_BEHIND_A_LIBRARY,
  caveat: 'Its library polls apart from the handler, so max.poll.interval.ms is not checked.',
};

export const IN_CODE: Dialect[] = [
  inCode('code'),
  inCode('spring-code', SPRING),
  inCode('streams-code', STREAMS),
  inCode('library-code', LIBRARY),
];
