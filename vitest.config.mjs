import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

// Time-outs only catch hangs: speed is measured in bench/, never here.
const patience = { testTimeout: 120_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    // Vitest would leave one core idle, which is half of a small machine.
    maxWorkers: Math.min(availableParallelism(), 8),
    projects: [
      {
        test: {
          name: 'quick',
          include: ['{test,spec}/**/*.test.ts'],
          exclude: ['{test,spec}/heavy/**'],
          // A worker imports the source once for all its files, so a test must undo what it changes in the process.
          isolate: false,
          // No test here leaves the machine, and reading certificates would triple the time that Node takes to start.
          env: { NODE_EXTRA_CA_CERTS: '' },
          ...patience,
        },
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
