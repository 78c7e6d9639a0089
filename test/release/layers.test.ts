import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { ROOT } from '../support/cli.ts';

const PURE = ['spawn', 'flow', 'shell', 'machine', 'tokens', 'audit'];
const LAYERS = [
  ['cli', 'exports'],
  ['adapters'],
  ['hosts'],
  ['gate'],
  ['store'],
  PURE,
  ['policy'],
  ['values'],
  ['base'],
];

const SOURCE = join(ROOT, 'src');
const folderOf = (path) => relative(SOURCE, path).split(sep)[0];
const layerOf = (path) => LAYERS.findIndex((folders) => folders.includes(folderOf(path)));

const modules = readdirSync(SOURCE, { recursive: true })
  .filter((name) => name.endsWith('.ts'))
  .map((name) => {
    const [path, text] = [join(SOURCE, name), readFileSync(join(SOURCE, name), 'utf8')];
    return { name, path, text, imports: ts.preProcessFile(text).importedFiles.map(({ fileName }) => fileName) };
  });

test('imports point down the layers, never up', () => {
  expect(modules.filter(({ path }) => layerOf(path) < 0).map(({ name }) => name)).toEqual([]);
  const upward = modules.flatMap(({ name, path, imports }) =>
    imports
      .filter((target) => target.startsWith('.') && layerOf(resolve(dirname(path), target)) < layerOf(path))
      .map((target) => `${name} imports ${target}`),
  );
  expect(upward).toEqual([]);
});

test('the rules use no I/O and no clock', () => {
  const impure = modules
    .filter(({ path }) => [...PURE, 'values'].includes(folderOf(path)))
    .filter(
      ({ text, imports }) =>
        imports.some((target) => /^node:(?:fs|os|net|http|child_process|timers)/.test(target)) ||
        /\bDate\.now\(|\bnew Date\(\)|\bprocess\.(?:env|cwd)\b[.([]|\bperformance\./.test(text),
    );
  expect(impure.map(({ name }) => name)).toEqual([]);
});
