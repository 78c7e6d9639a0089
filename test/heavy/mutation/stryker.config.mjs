export default {
  testRunner: 'vitest',
  plugins: ['./test/heavy/mutation/node_modules/@stryker-mutator/vitest-runner/dist/src/index.js'],
  vitest: { configFile: 'test/heavy/mutation/vitest.config.mjs', related: false },
  mutate: [
    'src/flow/{budgets,content,described,fetches,hearing,plan,sends,standing,tagged,taint}.ts',
    'src/gate/{grants,weigh}.ts',
  ],
  // The wording of a message is no rule.
  mutator: { excludedMutations: ['StringLiteral', 'Regex'] },
  ignoreStatic: true,
  ignorePatterns: ['clients', 'test/heavy/*/node_modules'],
  disableTypeChecks: false,
  tsconfigFile: 'none',
  reporters: ['clear-text', 'progress-append-only'],
  clearTextReporter: { allowColor: false, logTests: false, reportTests: false },
  timeoutMS: 60_000,
};
