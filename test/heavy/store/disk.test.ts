import { execFileSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { range } from '../../store/support.ts';
import { scratch, tidegate } from '../../support/cli.ts';
import { CLOCK, READ, remoteGate, SEND } from '../../support/remote-gate.ts';

/** A small real file system. The suite's script gives this process a mount namespace of its own. */
function disk(context) {
  context.skip(!process.env.PRIVATE_MOUNTS, 'run by .ci/suites/store.sh, where user namespaces are allowed');
  const folder = scratch();
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=4m', 'tmpfs', folder]);
  onTestFinished(() => void execFileSync('umount', ['--lazy', folder]));
  return { folder, home: join(folder, 'home') };
}

async function expectRecovered(gate, home) {
  expect(await gate.conversation('chat').admit(CLOCK)).toMatchObject({ verdict: 'allow' });
  expect(await gate.conversation('chat').admit(SEND)).toMatchObject({ verdict: 'escalate' });
  expect(tidegate(['audit', 'verify'], { home }).status).toBe(0);
}

test('a full disk denies, and the same process recovers', async (context) => {
  const { folder, home } = disk(context);
  const gate = remoteGate(home);
  await gate.conversation('chat').observe(READ, { value: 'a page' });
  const filler = join(folder, 'filler');
  expect(() => writeFileSync(filler, Buffer.alloc(5 << 20))).toThrow('ENOSPC');

  const reasons = new Set();
  for (const _ of range(200)) reasons.add((await gate.conversation('chat').admit(CLOCK)).reasons[0]);
  expect([...reasons].filter((reason) => reason?.startsWith('store'))).toEqual(['store_full']);
  rmSync(filler);
  await expectRecovered(gate, home);
});

test('a read-only disk is refused, and works again once it is writable', async (context) => {
  const { folder, home } = disk(context);
  const earlier = remoteGate(home);
  await earlier.conversation('chat').observe(READ, { value: 'a page' });
  await earlier.kill();

  execFileSync('mount', ['-o', 'remount,ro', folder]);
  const gate = remoteGate(home);
  expect(await gate.conversation('chat').admit(CLOCK)).toMatchObject({ verdict: 'deny', reasons: ['store_read_only'] });
  execFileSync('mount', ['-o', 'remount,rw', folder]);
  await expectRecovered(gate, home);
});
