import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { canonicalJson, MAX_CHARACTERS, snapshot } from '../../src/base/json.ts';
import { sharedData } from '../support/cli.ts';

test('a snapshot is frozen and reads each property once', () => {
  let reads = 0;
  const copy = snapshot(Object.defineProperty({ list: [1] }, 'to', { enumerable: true, get: () => ++reads }), 'args');
  expect([copy.to, copy.to, reads]).toEqual([1, 1, 1]);
  expect(() => copy.list.push(2)).toThrow(TypeError);
});

test('a key named __proto__ stays data', () => {
  const copy = snapshot(JSON.parse('{"__proto__": {"to": "x"}}'), 'args');
  expect(copy.to).toBeUndefined();
  expect(canonicalJson(copy)).toBe('{"__proto__":{"to":"x"}}');
});

const loop = [];
loop.push(loop);

test.each([
  ['a function', () => 1, 'invalid_input'],
  ['a Map', new Map(), 'invalid_input'],
  ['NaN', Number.NaN, 'invalid_input'],
  ['a cycle', loop, 'too_large'],
  ['too much text', 'x'.repeat(MAX_CHARACTERS), 'too_large'],
])('%s is refused, with its place', (_name, value, code) => {
  expect(() => snapshot({ body: value }, 'args')).toThrow(
    expect.objectContaining({ code, message: expect.stringContaining('args.body') }),
  );
});

test('canonical JSON sorts keys and keeps lone surrogates apart', () => {
  expect(canonicalJson({ b: [1e21, -0], 10: null, 9: '\ud800' })).toBe('{"10":null,"9":"\\ud800","b":[1e+21,0]}');
});

test('canonical JSON gives the RFC 8785 vectors', (context) => {
  const folder = sharedData(context, 'vectors/jcs');
  const names = readdirSync(join(folder, 'input'));
  const read = (side, name) => readFileSync(join(folder, side, name), 'utf8');
  expect(names).toHaveLength(6);
  for (const name of names) expect(canonicalJson(JSON.parse(read('input', name)))).toBe(read('output', name));
});
