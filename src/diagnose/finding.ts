export type Severity = 'error' | 'warning' | 'info';

export interface Finding {
  code: string;
  severity: Severity;
  message: string;
  fix: string;
  /** The fix as settings, where it is that simple. */
  set?: Record<string, string | number | boolean>;
  /** The log lines that show it. */
  evidence?: Evidence[];
}

export interface Evidence {
  file: string;
  line: number;
}

const ORDER: Severity[] = ['error', 'warning', 'info'];

export function gravestFirst(findings: Finding[]): Finding[] {
  return findings.toSorted((left, right) => ORDER.indexOf(left.severity) - ORDER.indexOf(right.severity));
}
