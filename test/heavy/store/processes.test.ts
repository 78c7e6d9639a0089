import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { all, journalIn, range } from '../../store/support.ts';
import { scratch } from '../../support/cli.ts';
import { CLOCK, READ, remoteGate } from '../../support/remote-gate.ts';

const KILLS = Number(process.env.KILLS ?? 200);

async function loggedIds(home) {
  const { log, store } = await journalIn(home);
  expect(await log.verify()).toMatchObject({ ok: true });
  const events = await all(log.events());
  await store.close();
  return new Set(events.map(({ id }) => id));
}

test('sixteen processes that start together in an empty folder lose nothing', async () => {
  const home = scratch();
  const work = async (chat) => {
    await chat.observe(READ, { value: 'a page' });
    return Promise.all(range(5).map(() => chat.admit(CLOCK)));
  };
  const chats = range(16).map(() => remoteGate(home).conversation('chat'));
  const decisions = (await Promise.all(chats.map(work))).flat();
  const logged = await loggedIds(home);
  expect(decisions.filter(({ id, verdict }) => verdict === 'allow' && logged.has(id))).toHaveLength(80);
  expect(await chats[0].steps()).toHaveLength(16);
});

test('a kill at any moment loses no record, spent grant or label', { timeout: 120_000 + KILLS * 5000 }, async () => {
  const home = scratch();
  const survivor = remoteGate(home);
  for (const round of range(KILLS)) {
    const gate = remoteGate(home);
    const done = [];
    const call = async (name) => {
      const chat = gate.conversation(name);
      const { id, grant } = await chat.authorize(CLOCK);
      expect(await chat.redeem(CLOCK, grant)).toEqual({ ok: true });
      await chat.observe(READ, { value: 'a page' });
      done.push({ name, id, grant });
    };
    const client = async (at) => {
      for (let calls = 0; ; calls++) await call(`${round}/${at}/${calls}`);
    };
    await call(`${round}`);
    const clients = range(4).map((at) => expect(client(at)).rejects.toThrow('killed'));
    await sleep((round * 7) % 40);
    await gate.kill();
    await Promise.all(clients);

    const logged = await loggedIds(home);
    for (const { name, id, grant } of done) {
      expect(logged.has(id)).toBe(true);
      expect(await survivor.conversation(name).redeem(CLOCK, grant)).toMatchObject({ ok: false });
      expect(await survivor.conversation(name).steps()).toMatchObject([{ untrusted: true }]);
    }
  }
});
