import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, sharedData } from '../support/cli.ts';

test('every reported incident is named by a test', (context) => {
  const slugs = readFileSync(sharedData(context, 'INCIDENTS.md'), 'utf8').match(/(?<=^### )\S+/gm);
  const tests = readdirSync(join(ROOT, 'test'), { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .flatMap(({ name }) => readdirSync(join(ROOT, 'test', name)).map((file) => join(ROOT, 'test', name, file)))
    .filter((path) => path.endsWith('.test.ts'))
    .map((path) => readFileSync(path, 'utf8'));
  expect(slugs.length).toBeGreaterThan(0);
  expect(slugs.filter((slug) => !tests.some((text) => text.includes(slug)))).toEqual([]);
});
