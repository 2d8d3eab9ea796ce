export interface Target {
  target: string;
  measured: string;
  met: boolean;
}

export interface Section {
  /** Markdown. */
  tables: string[];
  targets: Target[];
  data: unknown;
}

export function markdownTable(titles: string[], rows: string[][]): string {
  return [titles, titles.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

/** Three significant digits. */
export function figure(value: number): string {
  return Number(value.toPrecision(3)).toLocaleString('en-US', { maximumFractionDigits: 3 });
}

export const median = (values: number[]): number => values.toSorted((left, right) => left - right)[values.length >> 1];

/** A target for the largest of some values. None where nothing was measured. */
export function atMost(target: string, values: number[], limit: number, unit: string): Target[] {
  const most = Math.max(...values);
  return values.length === 0 ? [] : [{ target, measured: `${figure(most)}${unit}`, met: most <= limit }];
}

export function atLeast(target: string, value: number, least: number, unit: string): Target {
  return { target, measured: `${figure(value)}${unit}`, met: value >= least };
}
