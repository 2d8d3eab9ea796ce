import { gzipSync } from 'node:zlib';

/** A script that unpacks `script` and runs it. */
const unpacking = (script) => `
new Response(
  new Blob([Uint8Array.from(atob('${gzipSync(script).toString('base64')}'), (letter) => letter.charCodeAt(0))])
    .stream()
    .pipeThrough(new DecompressionStream('gzip')),
).text().then((text) => document.body.append(Object.assign(document.createElement('script'), { text })));`;

/** A build plug-in that makes a page's script less than half as long. Not for reports: mail filters distrust such a page. */
export const packed = {
  name: 'packed',
  generateBundle(_, files) {
    for (const file of Object.values(files)) if (file.type === 'chunk') file.code = unpacking(file.code);
  },
};
