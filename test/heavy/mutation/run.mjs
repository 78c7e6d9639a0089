import { readdirSync, readFileSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { expect, inject, test } from 'vitest';
import { passes, tests } from './collect.mjs';

const FOLDERS_OF_TESTS = {
  kernel: ['kernel'],
  evidence: ['flow', 'packs'],
  resolve: ['flow', 'gate', 'packs'],
  tokens: ['tokens'],
  machine: ['machine'],
  audit: ['audit'],
  spawn: ['spawn'],
  values: ['values', 'flow', 'tokens'],
  'resolve/shell': ['shell'],
};
/** These start processes, where no mutant is switched on, or take too long to repeat. */
const LEFT_OUT = /^(?:cli|command|run|manual|prove|fuzz|launch|coverage|tools)\./;
const SLOWEST_MS = 3000;

for (const folder of FOLDERS_OF_TESTS[process.env.MUTATE]) {
  for (const file of readdirSync(resolve('test', folder))) {
    if (file.endsWith('.test.ts') && !LEFT_OUT.test(file)) await import(resolve('test', folder, file));
  }
}

const switches = globalThis.__stryker__;
// A mutant may reject a promise that nothing awaits.
process.removeAllListeners('unhandledRejection').on('unhandledRejection', () => {});

async function survey() {
  const usable = [];
  for (const [at, one] of tests.entries()) {
    switches.currentTestId = `test ${at}`;
    const started = performance.now();
    const passed = await passes(one, 60_000);
    const ms = performance.now() - started;
    const hits = switches.mutantCoverage?.perTest[`test ${at}`];
    if (passed && hits && ms < SLOWEST_MS) usable.push({ ...one, ms, hits, kills: new Map() });
  }
  switches.currentTestId = undefined;
  return usable;
}

async function isKilled({ id, fileName }, reaching) {
  // A test that killed a neighbour is the likeliest to kill this one.
  const promise = ({ kills, ms }) => (1 + 10 * (kills.get(fileName) ?? 0)) / (ms + 5);
  for (const one of reaching.sort((left, right) => promise(right) - promise(left))) {
    Object.assign(switches, { activeMutant: id, hitCount: 0, hitLimit: 10_000 + one.hits[id] * 100 });
    if (await passes(one, 10 * SLOWEST_MS)) continue;
    one.kills.set(fileName, (one.kills.get(fileName) ?? 0) + 1);
    return true;
  }
  return false;
}

function describe({ fileName, location: { start, end }, replacement }) {
  const line = readFileSync(fileName, 'utf8').split('\n')[start.line];
  const original = line.slice(start.column, end.line === start.line ? end.column : undefined);
  return `${relative('src', fileName)}:${start.line + 1}  ${original}  →  ${replacement.replace(/\s+/g, ' ')}`;
}

test(`mutants of src/${process.env.MUTATE}`, async () => {
  const usable = await survey();
  expect(usable.length).toBeGreaterThan(0);
  const only = new RegExp(process.env.FILES ?? '');
  const counts = { killed: 0, survived: 0, unreached: 0 };
  for (const mutant of inject('mutants').filter(({ fileName }) => only.test(fileName))) {
    const reaching = usable.filter(({ hits }) => hits[mutant.id]);
    // Code that runs only as its module loads cannot be switched afterwards.
    if (reaching.length === 0 && switches.mutantCoverage.static[mutant.id]) continue;
    const fate = reaching.length === 0 ? 'unreached' : (await isKilled(mutant, reaching)) ? 'killed' : 'survived';
    counts[fate]++;
    if (fate !== 'killed') console.log(`${fate} ${describe(mutant)}`);
  }
  console.log(`${usable.length} of ${tests.length} tests used`, counts);
});
