import type { Finding } from '../../advice/finding.ts';
import { paint, wrap } from './text.ts';

const COLOURS = { error: 'red', warning: 'yellow', info: 'cyan' } as const;

export function showFindings(findings: readonly Finding[], whenNone: string): string[] {
  if (findings.length === 0) return wrap(whenNone);
  return findings.flatMap(({ code, severity, message, fix, evidence }, index) => [
    ...(index > 0 ? [''] : []),
    `${paint(COLOURS[severity], severity)} ${paint('dim', code)}`,
    ...wrap(message, '  '),
    ...(evidence?.length ? wrap(evidence.map(({ file, line }) => `${file}:${line}`).join(', '), '  See: ') : []),
    ...wrap(fix, '  Fix: '),
  ]);
}
