import fc from 'fast-check';
import { expect, test } from 'vitest';
import { satisfies } from '../../src/values/constraint.ts';
import { lexicalPath } from '../../src/values/path.ts';
import { segmentsMatch, wildcard } from '../../src/values/pattern.ts';

const resolve = (path) => lexicalPath(path, '/work', '/home/ana');

test.each([
  [{ equals: 1 }, [1, [1, 1]], ['1', [1, 2], [], undefined]],
  [{ oneOf: ['a', 'b'] }, ['b'], ['B', { a: 1 }, null]],
  [{ under: ['shared'] }, ['shared/a/../b', '/work/shared'], ['shared-hr/a', 'shared/../a', 1]],
  [{ host: ['*.example.com'] }, ['https://a.example.com/x', 'a.example.com'], ['example.com', 'notexample.com']],
  [{ atMost: 10 }, [0, 10], [-1, 11, '5']],
  [{ present: true }, ['', false], [undefined, null]],
  [{ present: false }, [undefined, null], ['', 0]],
  [{ lacks: ['..', '.GitHub'] }, ['a/b', 7, undefined], ['a/../b', '.GITHUB/x', ['a', '..'], { a: '..' }]],
  [{ lacks: ['..'], equals: 'a' }, ['a'], [undefined]],
  [{ lacks: ['..'], present: true }, ['a'], [undefined]],
])('%j holds for %j and not for %j', (constraint, passing, failing) => {
  const holds = (value) => satisfies({ a: constraint }, { a: value }, resolve);
  expect(passing.filter(holds)).toEqual(passing);
  expect(failing.filter(holds)).toEqual([]);
});

test('a path is followed through lists, and every item must have it', () => {
  const constraints = { 'files.path': { equals: 'a' } };
  expect(satisfies(constraints, { files: [{ path: 'a' }, { path: 'a' }] }, resolve)).toBe(true);
  expect(satisfies(constraints, { files: [{ path: 'a' }, {}] }, resolve)).toBe(false);
  expect(satisfies({ constructor: { present: true } }, {}, resolve)).toBe(false);
});

test('a wildcard agrees with the regular expression that it stands for', () => {
  const word = (letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 6 });
  const outcomes = new Set();
  fc.assert(
    fc.property(word('ab*'), word('ab*'), (pattern, text) => {
      const expected = new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(text);
      outcomes.add(expected);
      return wildcard(pattern, text) === expected;
    }),
    { seed: 1, numRuns: 2000 },
  );
  expect(outcomes.size).toBe(2);
});

test('a pattern that would stall a backtracking matcher gets its answer', () => {
  expect(wildcard(`${'*a'.repeat(30)}b`, 'a'.repeat(100_000))).toBe(false);
});

test('one star stays within a segment, and two cross any number', () => {
  const matches = (pattern, path) => segmentsMatch(pattern.split('/'), path.split('/'));
  expect([matches('a/*.pem', 'a/b.pem'), matches('a/*.pem', 'a/b/c.pem')]).toEqual([true, false]);
  expect([matches('a/**/z', 'a/z'), matches('a/**/z', 'a/b/c/z')]).toEqual([true, true]);
});
