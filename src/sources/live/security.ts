import type { ConnectionOptions } from 'node:tls';

export type Sasl =
  | { mechanism: 'PLAIN' | 'SCRAM-SHA-256' | 'SCRAM-SHA-512'; username: string; password: string }
  | { mechanism: 'OAUTHBEARER'; token: () => Promise<string>; oauthBearerExtensions?: Record<string, string> };

export interface Security {
  tls?: ConnectionOptions;
  sasl?: Sasl;
}

export interface LoginConfig {
  /** The first of these keys that is set. */
  get(...keys: string[]): string | undefined;
  /** Messages name keys and never values, any of which could be a password. */
  fault(message: string): Error;
}

export interface Token {
  token: string;
  expiresAtMs: number;
}

/** Gets a token when it is first needed, and again halfway to its end. If that fails, the old one serves while it lasts. */
export function renewing(issue: () => Promise<Token>): () => Promise<string> {
  let current: (Token & { renewAtMs: number }) | undefined;
  return async (): Promise<string> => {
    if (current && Date.now() < current.renewAtMs) return current.token;
    const { token, expiresAtMs } = await issue().catch((error) =>
      current && Date.now() < current.expiresAtMs ? current : Promise.reject(error),
    );
    current = { token, expiresAtMs, renewAtMs: (Date.now() + expiresAtMs) / 2 };
    return token;
  };
}
