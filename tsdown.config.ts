import { defineConfig } from 'tsdown';

export default defineConfig([
  {
    entry: {
      index: 'src/index.ts',
      protocol: 'src/protocol/index.ts',
      simulator: 'src/simulator/index.ts',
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
    deps: { alwaysBundle: [/./], onlyBundle: false },
    outputOptions: { entryFileNames: 'page.js' },
    copy: 'src/page/page.css',
  },
  { entry: { cli: 'src/cli/main.ts' }, format: 'esm', dts: false, fixedExtension: false },
]);
