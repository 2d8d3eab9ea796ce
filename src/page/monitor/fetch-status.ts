import type { Diagnosis } from '../../diagnose/doctor/doctor.ts';
import { isMapping, type Mapping } from '../../text/shape.ts';

const LOG_IN = 'Your login may have expired. Reload the page to log in again.';

const isListOf = (value: unknown, test: (item: Mapping) => boolean): boolean =>
  Array.isArray(value) && value.every((item) => isMapping(item) && test(item));

const isFinding = ({ code, message, fix, remedies }: Mapping): boolean =>
  [code, message, fix].every((text) => typeof text === 'string') && Array.isArray(remedies);

const isGroup = ({ status, findings, rebalances }: Mapping): boolean =>
  typeof status === 'string' && isListOf(findings, isFinding) && Array.isArray(rebalances);

function diagnosisIn(text: string): Diagnosis | undefined {
  try {
    const body = JSON.parse(text);
    return isListOf(body.groups, isGroup) && isListOf(body.findings, isFinding) ? body : undefined;
  } catch {
    return undefined;
  }
}

/** monitor's diagnosis, or sentences that say what came instead. A proxy can answer in its place, with any status and body. */
export async function fetchStatus(timeoutMs: number): Promise<Diagnosis | string> {
  // A proxy may serve the page at a prefix without a final slash, which a relative URL would drop.
  const url = `${location.origin}${location.pathname.replace(/\/$/, '')}/status`;
  try {
    // The page's policy forbids following a redirect to a login elsewhere, which would then look like no answer.
    const response = await fetch(url, { redirect: 'manual', signal: AbortSignal.timeout(timeoutMs) });
    const { type, status, ok } = response;
    if (type === 'opaqueredirect') return `The request for the status was redirected. ${LOG_IN}`;
    if (status === 401 || status === 403) return `The request for the status was refused (HTTP ${status}). ${LOG_IN}`;
    if (!ok) return `monitor does not answer with a status (HTTP ${status}).`;
    return diagnosisIn(await response.text()) ?? `The answer is not monitor's status (HTTP ${status}). ${LOG_IN}`;
  } catch {
    return 'monitor does not answer.';
  }
}
