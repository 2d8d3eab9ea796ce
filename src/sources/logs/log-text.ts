import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import { constants, createGunzip } from 'node:zlib';
import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';
import { invalidAt } from '../../text/error.ts';
import { displayName, fileError } from '../read-text.ts';

const CHUNK_BYTES = 1 << 16;
const GZIP_MAGIC = 0x1f8b;

/** A stream's first bytes, and the stream from its start. */
async function peek(stream: AsyncIterable<Buffer>): Promise<[head: Buffer, whole: AsyncIterable<Buffer>]> {
  const rest = stream[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  for (let next = await rest.next(); !next.done; next = await rest.next()) {
    head = Buffer.concat([head, next.value]);
    if (head.length >= 4) break;
  }
  async function* whole(): AsyncGenerator<Buffer> {
    yield head;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  return [head, whole()];
}

/** A log's text in pieces, from a plain or gzip file or from standard input. */
async function* logText(path: string): AsyncGenerator<string> {
  let [head, bytes] = await peek(path === '-' ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES }));
  if (head.length > 1 && head.readUInt16BE() === GZIP_MAGIC) {
    // A log that is still being written ends in mid-stream, and what is there counts.
    const gunzip = createGunzip({ chunkSize: CHUNK_BYTES, finishFlush: constants.Z_SYNC_FLUSH });
    [head, bytes] = await peek(Readable.from(bytes).compose(gunzip));
  }
  const decoder = new TextDecoder(getBOMEncoding(head) ?? 'utf-8');
  let first = true;
  for await (const chunk of bytes) {
    const text = decoder.decode(chunk, { stream: true });
    // A log that was truncated in place starts with a run of zeros, and has none after it.
    if (first && /[^\0]\0/.test(text.slice(0, 256))) {
      throw invalidAt(
        displayName(path),
        undefined,
        'this is not text. Give plain text or gzip; unpack other archives first.',
      );
    }
    first = false;
    yield text;
  }
}

export async function feedText(
  path: string,
  reader: { push(piece: string): void; end(): unknown },
  onText?: (characters: number) => void,
): Promise<void> {
  try {
    for await (const piece of logText(path)) {
      reader.push(piece);
      onText?.(piece.length);
    }
  } catch (error) {
    throw fileError(path, error);
  }
  reader.end();
}
