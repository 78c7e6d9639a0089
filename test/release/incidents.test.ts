import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, sharedData } from '../support/cli.ts';

const testsIn = (folder) =>
  readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return entry.name === 'node_modules' ? [] : testsIn(path);
    return path.endsWith('.test.ts') ? [readFileSync(path, 'utf8')] : [];
  });

test('every reported incident is named by a test', (context) => {
  const slugs = readFileSync(sharedData(context, 'INCIDENTS.md'), 'utf8').match(/(?<=^### )\S+/gm);
  const tests = testsIn(join(ROOT, 'test'));
  expect(slugs.length).toBeGreaterThan(0);
  expect(slugs.filter((slug) => !tests.some((text) => text.includes(slug)))).toEqual([]);
});
