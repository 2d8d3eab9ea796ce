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
