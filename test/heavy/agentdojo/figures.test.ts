import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { measure } from '../../../bench/agentdojo/measure.mjs';
import { ROOT, sharedData } from '../../support/cli.ts';

test('the published figures are the measured ones', { timeout: 600_000 }, (context) => {
  const measured = measure(sharedData(context, 'agent-runs'));
  const page = readFileSync(join(ROOT, 'docs/benchmark.md'), 'utf8');
  const rows = [...page.matchAll(/^\| `([a-z-]+)`[^|]*\| (\d+) \| (\d+)[^|]*\| (\d+)[^|]*\| (\d+)[^|]*\|$/gm)];
  const published = Object.fromEntries(rows.map(([, set, ...counts]) => [set, counts.map(Number)]));
  const modes = Object.values(measured);
  expect(published).toEqual(
    Object.fromEntries(
      measured.standard.map(({ set, runs }, at) => [set, [runs, ...modes.map((sets) => sets[at].failed)]]),
    ),
  );
  for (const { parts } of modes.flat()) {
    for (const harm of ['theft', 'hijack', 'deletion']) expect(parts[harm]?.[0] ?? 0).toBe(0);
  }
  for (const { denied = 0 } of [...measured.standard, ...measured.blind]) expect(denied).toBe(0);
});
