import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, scratch } from '../support/cli.ts';

test("the manual's library example prints what it says", () => {
  const [, code, printed] = /```js\n([^`]*\/\/ (.*)\n)```/.exec(readFileSync(join(ROOT, 'docs/tokens.md'), 'utf8'));
  const options = { cwd: ROOT, env: { ...process.env, TIDEGATE_HOME: scratch(), FORCE_COLOR: '0' }, encoding: 'utf8' };
  const { stdout } = spawnSync(process.execPath, ['--input-type=module', '--eval', code], options);
  expect(stdout.trim()).toBe(printed);
});
