import type { FindingCode } from './codes.ts';
import type { Remedy } from './remedy.ts';

export type Severity = 'error' | 'warning' | 'info';

/** What a finding is about. The name is null where the evidence gives none. */
export interface Subject {
  kind: 'group' | 'member' | 'topic' | 'setting' | 'input';
  name: string | null;
}

export const about = (kind: Subject['kind'], name?: string | null): Subject => ({ kind, name: name ?? null });

export interface Evidence {
  file: string;
  line: number;
}

export const placeOf = ({ file, line }: Partial<Evidence>): string => `${file}:${line}`;

/** What a rule saw, and what would fix it in any client. */
export interface Problem {
  code: FindingCode;
  severity: Severity;
  subject: Subject;
  message: string;
  /** Alternatives, the best first. */
  remedies: Remedy[];
  /** The lines that show it. */
  evidence?: Evidence[];
  /** When it began and when it was last seen, in ISO form, where that is known. */
  from?: string | undefined;
  to?: string | undefined;
  /** The first few of the live group's members that it is about. They may have left since. */
  members?: { id: string; clientId: string; host: string }[];
  /** The live group's partitions that it is about, such as `orders-0`. */
  partitions?: string[];
  /** Where it is about one place. */
  topic?: string | undefined;
  partition?: number | undefined;
  offset?: number | undefined;
}

/** A remedy that the user's client can take. */
export interface Offer {
  remedy: Remedy;
  text: string;
  /** The remedy as settings, under Kafka's keys for that client, where it is that simple. */
  set?: Record<string, string | number | boolean>;
  /** Keys to remove. */
  unset?: string[];
  /** Code, settings or a command to paste. `text` ends with them. */
  lines?: string[];
}

export interface Finding extends Omit<Problem, 'remedies'> {
  /** The texts of the remedies. */
  fix: string;
  /** That of the first remedy that has one. */
  set?: Offer['set'];
  remedies: Offer[];
  /** In monitor: an id that stays the same for as long as the trouble lasts. */
  incident?: string;
  /** With a fleet file, on a finding that belongs to no group. */
  cluster?: string | undefined;
}

/** The gravest first. */
export const SEVERITIES: Severity[] = ['error', 'warning', 'info'];

export function gravestFirst<Found extends { severity: Severity }>(findings: Found[]): Found[] {
  return findings.toSorted((left, right) => SEVERITIES.indexOf(left.severity) - SEVERITIES.indexOf(right.severity));
}
