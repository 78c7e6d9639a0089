// Stryker's instrumenter puts every mutant of one folder into the source behind a switch. Its own runner would start
// Vitest anew for each, so run.mjs flips the switches in one process.
import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { Instrumenter } from '@stryker-mutator/instrumenter';

const folder = resolve('src', process.env.MUTATE);
const sources = readdirSync(folder)
  .filter((name) => name.endsWith('.ts'))
  .map((name) => ({ name: resolve(folder, name), content: readFileSync(resolve(folder, name), 'utf8'), mutate: true }));
const quiet = { debug() {}, info() {}, isDebugEnabled: () => false };
const { files, mutants } = await new Instrumenter(quiet).instrument(sources, {
  plugins: null,
  ignorers: [],
  // The wording of a message is no rule, and patterns are fuzzed.
  excludedMutations: ['StringLiteral', 'Regex'],
});

const COLLECT = resolve('test/heavy/mutation/collect.mjs');

export default {
  plugins: [
    {
      name: 'mutants',
      enforce: 'pre',
      load: (id) => files.find(({ name }) => name === id)?.content,
      transform: (code, id) => (id.endsWith('.ts') ? code.replace("from 'vitest'", `from '${COLLECT}'`) : undefined),
    },
  ],
  test: {
    include: ['test/heavy/mutation/run.mjs'],
    provide: { mutants: mutants.filter(({ status }) => status !== 'Ignored') },
    disableConsoleIntercept: true,
    testTimeout: 0,
  },
};
