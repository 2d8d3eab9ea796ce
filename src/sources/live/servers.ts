import { invalid } from '../../text/error.ts';
import type { Address } from './broker-link.ts';

/** `HOST:PORT`, or several with commas. Undefined for anything else. */
export function parseServers(servers: string): Address[] | undefined {
  const addresses = servers.split(',').map((server) => {
    const [, bracketed, plain, port = '9092'] =
      server.trim().match(/^(?:\w+:\/\/)?(?:\[([\da-f:]+)\]|([\w.-]+))(?::(\d{1,5}))?$/i) ?? [];
    return { host: bracketed ?? plain, port: Number(port) };
  });
  return addresses.every(({ host, port }) => host && port <= 65_535) ? addresses : undefined;
}

/** Refuses anything else, by the names that the caller's user knows the two options by. */
export function requireServers(servers: string, option: string, loginOption: string): Address[] {
  const addresses = parseServers(servers);
  if (addresses) return addresses;
  throw invalid(`${option} must be HOST:PORT, or several with commas. A login goes in ${loginOption}.`);
}
