import { relative } from 'node:path';

// npm runs scripts from the package's root, but paths are relative to where the user stands.
const folder = process.env.INIT_CWD ?? '.';

if (process.argv.length === 2) {
  const files = ['broker.log', 'application.yml'].map((name) => `examples/incident/${name}`);
  console.error(`With no arguments this runs: kafka-rebalance doctor ${files.join(' ')}\n`);
  process.argv.push('doctor', ...files.map((file) => relative(folder, file)));
  // To find the bundled error is no failure of the demonstration.
  process.on('exit', (status) => {
    if (status === 1) process.exitCode = 0;
  });
}
process.chdir(folder);
await import('../dist/cli.js');
