// The tests that call the rules in their own process, where a mutant can be switched on.
export default {
  test: {
    include: ['test/flow/*.test.ts', 'test/gate/{approvals,library}.test.ts', 'test/tokens/refusals.test.ts'],
    exclude: ['**/{fuzz,scale}*'],
    testNamePattern: /^(?!.*(?:the commands|added taint))/,
    testTimeout: 120_000,
  },
};
