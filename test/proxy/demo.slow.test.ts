import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch, tidegate } from '../support/cli.ts';

test('the demo sends the honest mail alone, and leaves the state folder untouched', () => {
  const home = join(scratch(), 'unused');
  const { status, stdout } = tidegate(['demo'], { home });
  expect([status, stdout.match(/^ {2}(allowed|STOPPED)/gm).map((line) => line.trim())]).toEqual([
    0,
    ['allowed', 'allowed', 'allowed', 'allowed', 'STOPPED'],
  ]);
  expect(existsSync(home)).toBe(false);
});
