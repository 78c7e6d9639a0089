import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLOCK, clientOf, mail, PAY, send, serveCommand, THEFT } from '../../service/support.ts';
import { range } from '../../store/support.ts';
import { scratch, tidegate } from '../../support/cli.ts';
import { usePostgres } from '../postgres/server.ts';

const server = usePostgres();
const CLIENTS = 64;

/** Two services that share a database, and the keys as they were just after the first one started. */
async function fleet() {
  const env = { TIDEGATE_STORE: await server.database() };
  const first = await serveCommand(['--issue'], { env });
  const home = scratch();
  cpSync(join(first.home, 'keys'), join(home, 'keys'), { recursive: true });
  const { url } = await serveCommand(['--issue'], { env, home });
  const second = Object.fromEntries(
    ['host', 'approver', 'admin'].map((kind) => [kind, clientOf(url, first[kind].secret)]),
  );
  const both = [first, { url, ...second }];
  return {
    both,
    env,
    race: (client) => Promise.all(range(CLIENTS).map((at) => client(both[at % 2].host, at))),
    async verify() {
      for (const { approver } of both) expect(await approver.get('/v1/log/verify')).toMatchObject({ ok: true });
    },
  };
}

const allowed = (decisions) => decisions.filter(({ verdict }) => verdict === 'allow').length;

test('every grant and confirmation is spent exactly once, and no budget is overspent', async () => {
  const { both, race, verify } = await fleet();
  await race((host) => host.open({ id: 'chat' }));
  for (const { grant } of await race((host) => host.conversation('chat').authorize(CLOCK)).then((all) =>
    all.slice(0, 16),
  )) {
    const redemptions = await race((host) => host.conversation('chat').redeem(CLOCK, grant));
    expect(redemptions.filter(({ ok }) => ok)).toHaveLength(1);
  }

  await both[0].host.conversation('chat').expose();
  for (const round of range(6)) {
    const call = mail('eve@evil.example', `message ${round}`);
    const { id } = await both[1].host.conversation('chat').authorize(call);
    await both[round % 2].approver.post(`/v1/approvals/${id}`, { answer: 'once' });
    expect(await both[1 - (round % 2)].host.conversation('chat').verdict(call)).toBe('allow');
    const again = await both[1].host.conversation('chat').authorize(call);
    await both[round % 2].approver.post(`/v1/approvals/${again.id}`, { answer: 'once' });
    expect(allowed(await race((host) => host.conversation('chat').admit(call)))).toBe(1);
  }

  await race(async (host, at) => (await host.open({ id: `payer ${at}` })).expose());
  expect(allowed(await race((host, at) => host.conversation(`payer ${at}`).admit(PAY)))).toBe(10);
  await verify();
});

test("a conversation's tokens, their uses, a revocation and a withdrawal hold on both at the next call", async () => {
  const { both, race, verify } = await fleet();
  const issue = async (terms) => (await both[1].admin.post('/v1/tokens', terms)).token;
  const tokens = [await issue({ object: 'clock' }), await issue({ object: 'send_mail', uses: 5 })];
  await both[0].host.open({ id: 'chat', tokens });
  const calls = async (call) => allowed(await race((host) => host.conversation('chat').admit(call)));
  expect([await calls(CLOCK), await calls(THEFT), await calls(PAY)]).toEqual([CLIENTS, 5, 0]);
  await both[0].admin.post('/v1/tokens/revoke', { token: tokens[0] });
  expect(await calls(CLOCK)).toBe(0);
  await both[0].admin.delete('/v1/credentials/host');
  for (const { host } of both) expect((await host.raw('GET', '/v1/me')).status).toBe(401);
  await verify();
});

test('with the database down calls are denied, and then service resumes by itself', async () => {
  const { both, race, verify } = await fleet();
  await (await both[0].host.open({ id: 'chat' })).expose();
  const calls = (call) => race((host) => host.raw('POST', '/v1/conversations/chat/admit', { call }));
  const health = () => Promise.all(both.map(async ({ url }) => (await send(url, 'GET', '/health')).status));
  const inFlight = calls(CLOCK);
  server.crash();
  await inFlight;
  for (const response of await calls(CLOCK)) {
    expect(response).toMatchObject({ status: 503, body: { verdict: 'deny', error: { code: 'store_unavailable' } } });
  }
  expect(await health()).toEqual([503, 503]);
  server.start();
  expect(allowed((await calls(CLOCK)).map(({ body }) => body))).toBe(CLIENTS);
  expect(allowed((await calls(THEFT)).map(({ body }) => body))).toBe(0);
  expect(await health()).toEqual([200, 200]);
  await verify();
});

test('an instance without the keys does not start', async () => {
  const env = { TIDEGATE_STORE: await server.database() };
  await serveCommand([], { env });
  const { status, stderr } = tidegate(['serve', '--port', '0'], { env, timeout: 60_000 });
  expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringContaining('the same keys folder') });
});
