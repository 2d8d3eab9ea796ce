import { unescape as percentDecoded } from 'node:querystring';

export interface Refusal {
  /** A status or an error code. Any other text could repeat the URL, which is a secret. */
  why: string;
  /** The receiver will never take this body. */
  isFinal?: boolean;
  retryAfterMs?: number | undefined;
}

const TIMEOUT_MS = 10_000;
const BAD_BODY = [400, 413, 422];

export const withoutLogin = (url: URL): URL => Object.assign(new URL(url), { username: '', password: '' });

/** Undefined if the receiver has taken the body. */
export async function post(url: URL, body: unknown): Promise<Refusal | undefined> {
  const login = url.username || url.password ? percentDecoded(`${url.username}:${url.password}`) : undefined;
  try {
    const response = await fetch(withoutLogin(url), {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        ...(login && { authorization: `Basic ${Buffer.from(login).toString('base64')}` }),
      },
      body: JSON.stringify(body),
      // A redirect would take the alert to a place that the fleet file does not name, or lose it in a GET.
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    await response.body?.cancel();
    if (response.ok) return undefined;
    const retryAfterMs = 1000 * Number(response.headers.get('retry-after')) || undefined;
    return { why: `status ${response.status}`, isFinal: BAD_BODY.includes(response.status), retryAfterMs };
  } catch (error) {
    const { name, cause } = error as Error & { cause?: NodeJS.ErrnoException };
    return { why: name === 'TimeoutError' ? 'no answer in time' : (cause?.code ?? 'no connection') };
  }
}
