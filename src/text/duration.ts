const UNIT_MS: Record<string, number> = {
  us: 0.001,
  ms: 1,
  s: 1000,
  sec: 1000,
  m: 60_000,
  min: 60_000,
  h: 3_600_000,
  d: 86_400_000,
};
const PART = /(\d+(?:\.\d+)?|\.\d+) ?(us|ms|sec|s|min|m|h|d) ?/gy;

/** `20ms`, `1.5s`, `1m30s`. Undefined for anything else, such as a bare number or `1,5s`. */
export function parseDuration(text: string): number | undefined {
  const plain = text.trim().toLowerCase();
  if (plain === '0') return 0;
  const parts = plain.length > 40 ? [] : [...plain.matchAll(PART)];
  if (parts.length === 0 || parts.map(([part]) => part).join('') !== plain) return undefined;
  return parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * UNIT_MS[unit], 0);
}

/** As precise as a reader needs: `250ms`, `4.5s`, `8m20s`, `2h5m`. */
export function formatDuration(ms: number): string {
  if (ms === 0) return '0s';
  if (ms < 1000) return `${Number(ms.toPrecision(3))}ms`;
  if (ms < 59_950) return `${Number((ms / 1000).toFixed(1))}s`;
  const seconds = Math.round(ms / 1000);
  const parts = [
    [Math.floor(seconds / 3600), 'h'],
    [Math.floor(seconds / 60) % 60, 'm'],
    [seconds % 60, 's'],
  ];
  return parts
    .filter(([amount]) => amount)
    .flat()
    .join('');
}

/** A moment of a run: `5:03`, `1:00:00`. */
export function formatClock(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  const two = (value: number): string => String(value % 60).padStart(2, '0');
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}:${two(seconds)}` : `${Math.floor(minutes / 60)}:${two(minutes)}:${two(seconds)}`;
}

/** Up to two significant digits, for a value that someone will type. */
export function roundUp(ms: number): number {
  const step = Math.max(1000, 10 ** (Math.floor(Math.log10(Math.max(1, ms))) - 1));
  return Math.ceil(ms / step) * step;
}
