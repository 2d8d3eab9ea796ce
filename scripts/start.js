import { fileURLToPath } from 'node:url';

if (process.argv.length === 2) {
  console.error('With no arguments this runs: kafka-rebalance compare examples/describe.txt --add 1\n');
  process.argv.push('compare', fileURLToPath(new URL('../examples/describe.txt', import.meta.url)), '--add', '1');
}
// npm runs scripts from the package's root, but paths are relative to where the user stands.
process.chdir(process.env.INIT_CWD ?? '.');
await import('../dist/cli.js');
