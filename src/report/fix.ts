import type { Finding } from '../advice/finding.ts';

/** A fix as pieces of prose, each with the lines to paste that follow it. */
export function piecesOf({ fix, remedies }: Pick<Finding, 'fix' | 'remedies'>): { text: string; lines: string[] }[] {
  let rest = fix;
  const pieces = remedies.flatMap(({ lines = [] }) => {
    const at = lines.length > 0 ? rest.indexOf(lines.join(' ')) : -1;
    if (at < 0) return [];
    const text = rest.slice(0, at).trim();
    rest = rest.slice(at + lines.join(' ').length).trim();
    return { text, lines };
  });
  return rest ? [...pieces, { text: rest, lines: [] }] : pieces;
}
