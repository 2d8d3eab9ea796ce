import { defineConfig } from 'tsdown';

export default defineConfig([
  {
    entry: { index: 'src/index.ts' },
    format: ['esm', 'cjs'],
    dts: true,
    fixedExtension: false,
  },
  { entry: { cli: 'src/cli/main.ts' }, format: 'esm', dts: false, fixedExtension: false },
]);
