import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { range } from '../../store/support.ts';
import { scratch } from '../../support/cli.ts';
import { CLOCK, PAY, READ, remoteGate, SEND } from '../../support/remote-gate.ts';
import { usePostgres } from './server.ts';

const server = usePostgres();
const CLIENTS = 64;

/** Two gate processes with a home each, that share only their keys and a database. */
async function fleet() {
  const env = { TIDEGATE_STORE: await server.database() };
  const homes = [scratch(), scratch()];
  const first = remoteGate(homes[0], env);
  await first.conversation('first').admit(CLOCK);
  cpSync(join(homes[0], 'keys'), join(homes[1], 'keys'), { recursive: true });
  const gates = [first, remoteGate(homes[1], env)];
  await gates[1].conversation('first').admit(CLOCK);
  return {
    gates,
    race: (client) => Promise.all(range(CLIENTS).map((at) => client(gates[at % 2], at))),
    async verify() {
      for (const { audit } of gates) expect(await audit.verify()).toMatchObject({ ok: true });
    },
  };
}

const allowed = (decisions) => decisions.filter(({ verdict }) => verdict === 'allow').length;

test('every grant is spent exactly once', async () => {
  const { race, verify } = await fleet();
  const decisions = await race((gate) => gate.conversation('chat').authorize(CLOCK));
  expect(allowed(decisions)).toBe(CLIENTS);
  for (const { grant } of decisions) {
    const redemptions = await race((gate) => gate.conversation('chat').redeem(CLOCK, grant));
    expect(redemptions.filter(({ ok }) => ok)).toHaveLength(1);
  }
  await verify();
});

test('every confirmation is spent exactly once', async () => {
  const { gates, race, verify } = await fleet();
  await gates[0].conversation('chat').observe(READ, { value: 'a page' });
  for (const round of range(10)) {
    const call = { ...SEND, args: { text: `message ${round}` } };
    const { id, verdict } = await gates[1].conversation('chat').authorize(call);
    expect(verdict).toBe('escalate');
    await gates[round % 2].approvals.answer(id, 'once');
    expect(allowed(await race((gate) => gate.conversation('chat').admit(call)))).toBe(1);
  }
  await verify();
});

test('no budget is overspent', async () => {
  const { race, verify } = await fleet();
  await race((gate, at) => gate.conversation(`chat ${at}`).observe(READ, { value: 'a page' }));
  expect(allowed(await race((gate, at) => gate.conversation(`chat ${at}`).admit(PAY)))).toBe(10);
  await verify();
});

test('a revocation holds on both at the next call', async () => {
  const { gates, race, verify } = await fleet();
  const calls = () => race((gate) => gate.conversation('chat').admit(CLOCK));
  expect(allowed(await calls())).toBe(CLIENTS);
  await gates[0].capabilities.revoke({ object: 'clock' });
  expect(allowed(await calls())).toBe(0);
  await verify();
});

test('with the database down calls are denied, and then service resumes by itself', async () => {
  const { gates, race, verify } = await fleet();
  await gates[0].conversation('chat').observe(READ, { value: 'a page' });
  const calls = (call) => race((gate) => gate.conversation('chat').admit(call));
  const inFlight = calls(CLOCK);
  server.crash();
  await inFlight;
  for (const decision of await calls(CLOCK)) {
    expect(decision).toMatchObject({ verdict: 'deny', reasons: ['store_unavailable'] });
  }
  server.start();
  expect(allowed(await calls(CLOCK))).toBe(CLIENTS);
  expect(allowed(await calls(SEND))).toBe(0);
  await verify();
});
