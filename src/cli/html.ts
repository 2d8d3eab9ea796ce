import { readFile } from 'node:fs/promises';
import { gzipSync } from 'node:zlib';
import { Option } from 'commander';
import type { Content } from '../report/html/content.ts';
import { htmlDocument } from '../report/html/document.ts';
import { saveFile } from './output.ts';

export const htmlOption = (): Option => new Option('--html <file>', 'also write the result as one self-contained page');

/** A script that unpacks `script` and runs it. Not for reports: mail filters distrust a page that does so. */
const packed = (script: string): string => `
new Response(
  new Blob([Uint8Array.from(atob('${gzipSync(script).toString('base64')}'), (letter) => letter.charCodeAt(0))])
    .stream()
    .pipeThrough(new DecompressionStream('gzip')),
).text().then((text) => document.body.append(Object.assign(document.createElement('script'), { text })));`;

export async function savePage(path: string, content: Content): Promise<void> {
  const isPlayground = content.kind === 'playground';
  // The build puts both beside the command.
  const [script, style] = await Promise.all(
    [isPlayground ? 'playground.js' : 'page.js', 'page.css'].map((name) =>
      readFile(new URL(name, import.meta.url), 'utf8'),
    ),
  );
  await saveFile(path, htmlDocument(content, isPlayground ? packed(script) : script, style));
}
