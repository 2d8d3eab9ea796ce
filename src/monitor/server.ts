import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { invalid } from '../text/error.ts';

export interface Listen {
  host: string;
  port: number;
}

export type Reply = [status: number, type: string, body: string];
export type Routes = Record<string, () => Reply | Promise<Reply>>;

export const TEXT = 'text/plain; charset=utf-8';
const LOOPBACK_ADDRESS = /^(127\.|::1$|::ffff:127\.)/;
/** Any port, since a tunnel or a container can forward another. */
const LOOPBACK_HOST = /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i;

export async function serve(
  routes: Routes,
  { host, port }: Listen,
  onFault: (error: unknown) => void,
): Promise<Server> {
  const answer = async (path: string): Promise<Reply> => {
    if (!Object.hasOwn(routes, path)) return [404, TEXT, `The paths are ${Object.keys(routes).join(', ')}.\n`];
    try {
      return await routes[path]();
    } catch (error) {
      onFault(error);
      return [500, TEXT, 'monitor could not answer this request, and has said why on its standard error.\n'];
    }
  };
  const server = createServer(async ({ method, url = '', headers }, response) => {
    // A web page can point a name of its own at 127.0.0.1, and would then be allowed to read the answers.
    const isForeign =
      LOOPBACK_ADDRESS.test((server.address() as AddressInfo | null)?.address ?? '::1') &&
      !LOOPBACK_HOST.test(headers.host ?? '');
    const [status, type, body]: Reply = isForeign
      ? [403, TEXT, 'On a loopback address, monitor answers only to localhost and to that address.\n']
      : method !== 'GET' && method !== 'HEAD'
        ? [405, TEXT, 'Only GET and HEAD are answered.\n']
        : await answer(url.split('?')[0]);
    response.writeHead(status, {
      'content-type': type,
      'content-length': Buffer.byteLength(body),
      'cache-control': 'no-store',
      'x-content-type-options': 'nosniff',
      allow: 'GET, HEAD',
    });
    response.end(body);
  });
  await once(server.listen(port, host), 'listening').catch(({ code }) => {
    throw invalid(`cannot listen on ${host}:${port} (${code}). Give another address with --listen.`);
  });
  // It can fail to accept a connection, as when the process has no file descriptor left.
  return server.on('error', onFault);
}
