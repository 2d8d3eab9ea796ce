const PURE = '^src/(algorithms|group|assignors|protocol|simulator|diagnose|settings)/';
const rule = (name, from, to) => ({ name, severity: 'error', from, to });

module.exports = {
  forbidden: [
    rule('no-cycles', {}, { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } }),
    rule('no-unresolved', {}, { couldNotResolve: true }),
    rule('pure-layers-import-only-each-other', { path: PURE }, { pathNot: PURE }),
    rule('the-model-is-the-bottom', { path: '^src/group/' }, { pathNot: '^src/(group|algorithms)/' }),
    rule(
      'entry-points-load-no-package',
      { path: '^src/(index|seed|clients/.*)\\.ts$' },
      { pathNot: [PURE, '^src/(seed|clients/.*)\\.ts$'], dependencyTypesNot: ['type-only'] },
    ),
    rule('sources-do-not-report', { path: '^src/sources/' }, { path: '^src/(report|cli)/' }),
    rule('nothing-imports-the-command-line', { pathNot: '^src/cli/' }, { path: '^src/cli/' }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
