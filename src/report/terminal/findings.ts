import type { Finding } from '../../advice/finding.ts';
import { printable } from '../../text/words.ts';
import { piecesOf } from '../fix.ts';
import { paint, wrap } from './text.ts';

const COLOURS = { error: 'red', warning: 'yellow', info: 'cyan' } as const;

/** Lines to paste are not wrapped. */
const showFix = (finding: Pick<Finding, 'fix' | 'remedies'>): string[] =>
  piecesOf(finding).flatMap(({ text, lines }, at) => [
    ...wrap(text, at === 0 ? '  Fix: ' : '       '),
    ...lines.map((line) => `         ${printable(line)}`),
  ]);

export function showFindings(findings: readonly Finding[], whenNone: string): string[] {
  if (findings.length === 0) return wrap(whenNone);
  return findings.flatMap(({ code, severity, message, fix, remedies, evidence }, index) => [
    ...(index > 0 ? [''] : []),
    `${paint(COLOURS[severity], severity)} ${paint('dim', code)}`,
    ...wrap(message, '  '),
    ...(evidence?.length ? wrap(evidence.map(({ file, line }) => `${file}:${line}`).join(', '), '  See: ') : []),
    ...showFix({ fix, remedies }),
  ]);
}
