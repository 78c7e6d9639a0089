import { defineConfig } from 'vitest/config';

// Time-outs only catch hangs: speed is measured in bench/, never here.
const patience = { testTimeout: 120_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    projects: [
      {
        test: { name: 'quick', include: ['{test,spec}/**/*.test.ts'], exclude: ['{test,spec}/heavy/**'], ...patience },
      },
      {
        test: {
          name: 'heavy',
          include: ['{test,spec}/heavy/**/*.test.ts'],
          exclude: ['**/node_modules/**'],
          ...patience,
        },
      },
    ],
  },
});
