import { expect, test } from 'vitest';
import { all, journalIn, range } from '../../store/support.ts';
import { scratch } from '../../support/cli.ts';
import { CLOCK, remoteGate } from '../../support/remote-gate.ts';

async function loggedIds(home) {
  const { log, store } = await journalIn(home);
  expect(await log.verify()).toMatchObject({ ok: true });
  const events = await all(log.events());
  await store.close();
  return new Set(events.map(({ id }) => id));
}

test('sixteen processes that start together in an empty folder lose nothing', async () => {
  const home = scratch();
  const work = async (chat, at) => {
    await chat.absorb(`page ${at}`, ['untrusted_input']);
    return Promise.all(range(5).map(() => chat.admit(CLOCK)));
  };
  const chats = range(16).map(() => remoteGate(home).conversation('chat'));
  const decisions = (await Promise.all(chats.map(work))).flat();
  const logged = await loggedIds(home);
  expect(decisions.filter(({ id, verdict }) => verdict === 'allow' && logged.has(id))).toHaveLength(80);
  expect(await chats[0].steps()).toHaveLength(16);
});
