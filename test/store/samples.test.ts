import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, scratch, tidegate } from '../support/cli.ts';
import { journalIn, readLabel, recordCalls } from './support.ts';

// A home folder as the first release wrote it, under a key made for this test. Never write it anew: add another.
test('a store, head and archive of version 1 still work', async () => {
  const home = scratch();
  cpSync(join(ROOT, 'test/store/samples/v1'), home, { recursive: true });
  const { journal, log } = await journalIn(home);
  expect(await readLabel(journal)).toEqual(['untrusted']);
  await recordCalls(journal, 1);
  expect(await log.verify()).toEqual({ ok: true, earlier: 2, events: 6 });
  expect(tidegate(['audit', 'verify', join(home, 'archive.jsonl')], { home }).stdout).toContain('verifies: 2 events');
});
