import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import type { Assignor } from '../assignors/assignor.ts';
import { defineAssignor } from '../assignors/custom.ts';
import { resolveStrategy } from '../assignors/strategies.ts';
import { invalidAt } from '../text/error.ts';

/** A built-in strategy by name, or the assignor that a module exports. */
export async function loadStrategy(name: string): Promise<Assignor> {
  if (!/[/\\]|\.[cm]?[jt]s$/.test(name)) return resolveStrategy(name);
  if (!existsSync(name)) throw invalidAt(name, undefined, 'there is no such file. Check the path after --strategy.');
  const module = await import(pathToFileURL(name).href).catch((error) => {
    // Its message can quote the file, which may not be a module at all.
    throw invalidAt(
      name,
      undefined,
      `this does not load as a module (${error?.code ?? error?.name}). Run it with node to see why.`,
    );
  });
  for (const exported of [module.default, module.default?.default, ...Object.values(module)]) {
    if (typeof exported?.solve === 'function') return exported;
    if (typeof exported?.assign === 'function' && typeof exported !== 'function') return defineAssignor(exported);
  }
  throw invalidAt(name, undefined, 'this exports no assignor. Write: export default defineAssignor({ name, assign }).');
}
