import { readFileSync } from 'node:fs';

/** On Linux, maxRSS starts from the parent's, so the kernel's own figure is read. */
export function peakBytes() {
  const status = process.platform === 'linux' && readFileSync('/proc/self/status', 'utf8');
  return 1024 * (status ? status.match(/VmHWM:\s*(\d+)/)[1] : process.resourceUsage().maxRSS);
}
