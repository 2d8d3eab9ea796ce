import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** A bundler plug-in that writes the licence of every package that went into the bundle to `fileName`. */
export const licences = (fileName) => ({
  name: 'licences',
  generateBundle(_, bundle) {
    const modules = Object.values(bundle).flatMap((chunk) => chunk.moduleIds ?? []);
    const folders = new Set(modules.flatMap((id) => id.match(/^.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/) ?? []));
    const notices = [...folders].sort().map((folder) => {
      const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
      const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
      return [`${name} ${version} (${license})`, ...files.map((file) => readFileSync(join(folder, file), 'utf8'))].join(
        '\n\n',
      );
    });
    this.emitFile({ type: 'asset', fileName, source: notices.join(`\n\n${'-'.repeat(80)}\n\n`) });
  },
});
