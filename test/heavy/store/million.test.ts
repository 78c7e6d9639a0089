import { join } from 'node:path';
import { expect, test } from 'vitest';
import { journalIn, range } from '../../store/support.ts';
import { scratch, tidegate } from '../../support/cli.ts';

const PRINT_PEAK = "--import=data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))";
const HASH = 'h'.repeat(43);

test('a million events are verified and archived in under 150 MB, with progress', { timeout: 600_000 }, async () => {
  const { home, journal, store } = await journalIn();
  for (const batch of range(1000)) {
    await journal.transact(batch, (_, record) => {
      for (const at of range(1000)) {
        record({
          type: 'decision',
          id: `${batch}-${at}`,
          tool: 'read_file',
          verdict: 'allow',
          args: HASH,
          trace: HASH,
        });
      }
    });
  }
  await store.close();

  const archive = join(scratch(), 'old.jsonl.gz');
  for (const args of [['verify'], ['archive', archive], ['verify', archive]]) {
    const { status, stdout, stderr } = tidegate(['audit', ...args], { home, env: { NODE_OPTIONS: PRINT_PEAK } });
    const megabytes = Number(stderr.trim().split('\n').at(-1)) / 1024;
    console.log(`audit ${args[0]}: ${Math.round(megabytes)} MB`);
    expect([status, stdout]).toEqual([0, expect.stringContaining('1,000,000 events')]);
    expect(stderr).toContain('500,000 events checked');
    expect(megabytes).toBeLessThan(150);
  }
});
