import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { MAX_FILE_BYTES } from '../group/limits.ts';
import { invalidAt, KafkaRebalanceError, messageOf } from '../text/error.ts';

export const displayName = (path: string): string => (path === '-' ? 'standard input' : path);

const FILE_FAULTS: Record<string, string> = {
  ENOENT: 'there is no such file or folder. Check the path.',
  EISDIR: 'this is a folder. Name a file.',
  EACCES: 'permission denied. Check who may use the file.',
};

export function fileError(path: string, error: unknown): unknown {
  // Only the system's and zlib's errors have a number. Any other is already ours, or a fault in this program.
  if (typeof (error as NodeJS.ErrnoException).errno !== 'number') return error;
  const fault = FILE_FAULTS[(error as NodeJS.ErrnoException).code ?? ''] ?? `${messageOf(error)}.`;
  return invalidAt(displayName(path), undefined, fault);
}

/** A whole text file, or standard input for `-`. */
export async function readText(path: string): Promise<string> {
  const name = displayName(path);
  const checkSize = (bytes: number): void => {
    if (bytes > MAX_FILE_BYTES) throw new KafkaRebalanceError('LIMIT_EXCEEDED', `${name}: past the limit of 256 MiB.`);
  };
  const chunks: Buffer[] = [];
  try {
    if (path !== '-') checkSize((await stat(path)).size);
    let size = 0;
    for await (const chunk of path === '-' ? process.stdin : createReadStream(path)) {
      size += chunk.length;
      checkSize(size);
      chunks.push(chunk);
    }
  } catch (error) {
    throw fileError(path, error);
  }
  const text = legacyHookDecode(Buffer.concat(chunks), 'utf-8');
  if (text.includes('\0')) throw invalidAt(name, undefined, 'this is not text. Save it as plain text in UTF-8.');
  return text;
}
