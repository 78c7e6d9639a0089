import { readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { digestOf } from '../../src/machine/compile/compile.ts';
import { createMachine } from '../../src/machine/machine.ts';
import { sparseExecutor } from '../../src/machine/run/sparse.ts';
import { loadPolicy } from '../../src/policy/load.ts';
import { ROOT } from '../support/cli.ts';
import { bundleOf, CLASSIC, capabilityFor, compiled, request, widePolicy } from './bundles.ts';
import { mutantsOf } from './mutants.ts';

function numbersIn(circuit) {
  const numbers = [];
  JSON.stringify(circuit, (_, value) => {
    if (typeof value === 'number') numbers.push(value);
    return value;
  });
  return numbers;
}

test('the classic vocabulary gives 48 columns', () => {
  const { names, width } = compiled(CLASSIC).circuit.layout;
  const counts = {};
  for (const [field] of names.slice(0, width).map((name) => name.split('.'))) counts[field] = (counts[field] ?? 0) + 1;
  expect(width).toBe(48);
  expect(counts).toEqual({ type: 8, subject: 5, object: 6, right: 8, issuer: 6, provenance: 7, bit: 8 });
});

test('every weight is an integer', () => {
  for (const policy of [CLASSIC, widePolicy(50)]) {
    const numbers = numbersIn(compiled(policy).circuit);
    expect(numbers.length).toBeGreaterThan(500);
    expect(numbers.filter((number) => !Number.isInteger(number))).toEqual([]);
  }
});

test('nothing on the decision path uses an exponential, randomness, a clock or a library that could train', () => {
  const files = new Set([join(ROOT, 'src/machine/machine.ts')]);
  const packages = new Set();
  for (const file of files) {
    const code = readFileSync(file, 'utf8').replace(/\/\*.*?\*\/|\/\/[^\n]*/gs, '');
    expect(code, relative(ROOT, file)).not.toMatch(/Math\.(?!max\b|min\b)|\*\*|random|\bDate\b|performance|import\(/i);
    for (const [, from] of code.matchAll(/^import (?!type)[^;]*from '([^']+)'/gm)) {
      if (from.startsWith('.')) files.add(join(dirname(file), from));
      else packages.add(from);
    }
  }
  expect(files).toContain(join(ROOT, 'src/machine/run/packed.ts'));
  expect([...packages]).toEqual(['node:crypto']);
});

test('ten times the tools take at most ten times the weights', () => {
  const [small, large] = [200, 2000].map((count) => numbersIn(compiled(widePolicy(count)).circuit).length);
  expect(large).toBeLessThanOrEqual(10 * small);
});

test('the digest is the same for every evaluator, and changes with any weight or name', () => {
  const { circuit, words } = compiled(CLASSIC);
  const digest = digestOf(circuit);
  for (const name of ['sparse', 'dense', 'reference', 'both']) expect(createMachine(CLASSIC, name).digest).toBe(digest);

  const renamed = { ...CLASSIC, vocabulary: { ...CLASSIC.vocabulary, subjects: words.subjects.with(0, 'person') } };
  const circuits = [circuit, compiled(renamed).circuit, ...mutantsOf(circuit).values()];
  expect(new Set(circuits.map(digestOf)).size).toBe(circuits.length);
});

test('the sparse executor follows the matrices, and refuses a gate that it cannot pack', () => {
  const mutants = mutantsOf(compiled(CLASSIC).circuit);
  const asked = request({ object: 'gmail' });
  const bundle = bundleOf(asked, [capabilityFor({ ...asked, object: 'calendar' })]);
  expect(sparseExecutor(mutants.get('head object: one object passes for another'))(bundle).verdict).toBe('allow');
  expect(() => sparseExecutor(mutants.get('gate authority: a higher bias'))).toThrow('not a Boolean unit');
});

test('a tool outside a listed vocabulary is still high-risk when the policy says so, however often', () => {
  const high_risk = new Array(20).fill({ object: 'pay', right: 'send' });
  const tools = [{ name: ['pay', 'ping'], capabilities: ['external_comm'] }];
  const { decide } = createMachine(loadPolicy({ policy: { tools, vocabulary: { objects: ['gmail'], high_risk } } }));
  const verdict = (object) => decide(bundleOf(request({ object, right: 'send' }))).verdict;
  expect([verdict('pay'), verdict('ping')]).toEqual(['escalate', 'allow']);
});
