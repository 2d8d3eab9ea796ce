import { defineConfig } from 'tsdown';

import { licences } from './scripts/licences.js';

const bundled = { alwaysBundle: [/./], onlyBundle: false as const };

export default defineConfig([
  {
    entry: {
      index: 'src/index.ts',
      protocol: 'src/protocol/index.ts',
      simulator: 'src/simulator.ts',
      kafkajs: 'src/clients/kafkajs.ts',
      platformatic: 'src/clients/platformatic.ts',
    },
    format: ['esm', 'cjs'],
    dts: true,
    fixedExtension: false,
  },
  {
    entry: { page: 'src/page/main.tsx' },
    format: 'iife',
    platform: 'browser',
    target: 'es2023',
    dts: false,
    minify: true,
    deps: bundled,
    plugins: [licences('page-licences.txt')],
    outputOptions: { entryFileNames: 'page.js' },
    copy: 'src/page/page.css',
  },
  // With its libraries inside, so that those who want only a plug-in install no other package.
  {
    entry: { cli: 'src/cli/main.ts' },
    format: 'esm',
    dts: false,
    fixedExtension: false,
    deps: bundled,
    plugins: [licences('cli-licences.txt')],
    alias: { '@platformatic/wasm-utils': '@platformatic/wasm-utils/bundled' },
    // Nothing in the Kafka client runs for its effect, so what the live commands do not call can go.
    treeshake: { moduleSideEffects: (id) => !/node_modules.(platformatic-kafka-1|avsc)./.test(id) },
  },
]);
