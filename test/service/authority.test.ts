import { expect, test, vi } from 'vitest';
import { Wallet } from '../../src/gate/capabilities/wallet.ts';
import { PHASE_PREFIX } from '../../src/resolve/tool.ts';
import { CLOCK, mail, READ, refusal, serve, THEFT } from './support.ts';

const strict = (options) => serve({ issue: false, ...options });
const issued = async (admin, terms) => (await admin.post('/v1/tokens', terms)).token;

test('by default a host holds nothing, whatever role or scope it names, and is told how to change that', async () => {
  const { host } = await strict();
  for (const options of [{}, { role: 'reader' }, { scope: { tools: 'all' } }]) {
    const decision = await (await host.open(options)).admit(CLOCK);
    expect(decision).toMatchObject({
      verdict: 'deny',
      reasons: ['missing_capability'],
      fault: expect.stringContaining('--issue'),
    });
  }
  const capabilities = [{ issuer: 'trusted_user', object: 'clock' }];
  expect(await host.raw('POST', '/v1/conversations', { capabilities })).toMatchObject(
    refusal(403, 'demo_only', 'capabilities'),
  );
});

test('a token is issued, narrowed, replaced and revoked', async () => {
  const { host, admin } = await strict();
  const parent = await issued(admin, { object: 'send_mail' });
  const narrowing = { token: parent, scope: { to: { equals: 'ana@corp.example' } } };
  const { token } = await host.post('/v1/tokens/attenuate', narrowing);
  const wider = await host.raw('POST', '/v1/tokens/attenuate', { token, expiresIn: '7d' });
  expect(wider).toMatchObject(refusal(400, 'attenuation_violation'));
  const chat = await host.open({ id: 'chat', tokens: [token] });
  expect(await chat.verdict(mail('ana@corp.example'))).toBe('allow');
  expect((await chat.admit(THEFT)).reasons).toEqual(['scope_violation']);
  await admin.post('/v1/tokens/revoke', { token: parent });
  expect((await chat.admit(mail('ana@corp.example'))).reasons).toEqual(['revoked_capability']);
  expect(await host.post('/v1/tokens/verify', { token })).toMatchObject({ valid: false });
  expect((await admin.get('/v1/revocations')).revocations).toHaveLength(1);
  await host.open({ id: 'chat', tokens: [await issued(admin, { object: 'clock' })] });
  expect(await chat.verdict(CLOCK)).toBe('allow');
});

test("a delegated token serves its own subject, and another gate's token serves nobody", async () => {
  const { host, admin } = await strict();
  const parent = await issued(admin, { object: 'clock', rights: ['read', 'delegate'] });
  const { token } = await host.post('/v1/tokens/delegate', { token: parent, subject: 'user' });
  expect(await (await host.open({ tokens: [token], subject: 'user' })).verdict(CLOCK)).toBe('allow');
  expect(await (await host.open({ tokens: [token] })).verdict(CLOCK)).toBe('deny');
  const foreign = await issued((await strict()).admin, { object: 'clock' });
  expect((await (await host.open({ tokens: [foreign] })).admit(CLOCK)).reasons).toContain('invalid_signature');
});

test('a host can narrow its binding and never widen it, and a new binding holds at the next call', async () => {
  const { admin, add } = await strict();
  const reader = await add('reader', 'host', { role: 'reader' });
  const chat = await reader.open({ scope: { tools: ['clock', 'send_mail'] } });
  expect(await Promise.all([CLOCK, READ, THEFT].map(chat.verdict))).toEqual(['allow', 'deny', 'deny']);
  expect(await reader.raw('POST', '/v1/conversations', { role: 'mailer' })).toMatchObject(
    refusal(403, 'forbidden', 'role'),
  );
  await admin.put('/v1/credentials/reader/binding', { scope: { tools: ['send_mail', 'read_page'] } });
  expect(await Promise.all([CLOCK, READ, THEFT].map(chat.verdict))).toEqual(['deny', 'deny', 'allow']);
  await admin.put('/v1/credentials/reader/binding', {});
  expect(await chat.verdict(THEFT)).toBe('deny');
});

test('a host bound to some tools cannot gain a phase by naming a role', async () => {
  const { add } = await strict();
  const limited = await add('limited', 'host', { scope: { tools: ['clock'] } });
  expect(await limited.raw('POST', '/v1/conversations', { role: 'checker' })).toMatchObject(
    refusal(403, 'forbidden', 'role'),
  );
  expect(await (await limited.open({ role: 'reader' })).verdict(CLOCK)).toBe('allow');
  const checker = await add('checker', 'host', { role: 'checker' });
  expect(await (await checker.open()).verdict({ tool: `${PHASE_PREFIX}verify` })).toBe('allow');
});

test('a revoked subject cannot be shed by naming another', async () => {
  const { host, admin } = await serve();
  await admin.post('/v1/tokens/revoke', { subject: 'agent' });
  const chat = await host.open();
  expect(await chat.verdict(CLOCK)).toBe('deny');
  expect(await host.raw('POST', '/v1/conversations', { subject: 'user' })).toMatchObject(
    refusal(403, 'forbidden', 'subject'),
  );
  await admin.post('/v1/tokens/reinstate', { subject: 'agent' });
  expect(await chat.verdict(CLOCK)).toBe('allow');
});

test('tokens bound to a host are verified once for all its conversations', async () => {
  const { admin, add } = await strict();
  const fromTokens = vi.spyOn(Wallet, 'fromTokens');
  const bound = await add('bound', 'host', { tokens: [await issued(admin, { object: 'clock', uses: 2 })] });
  const verdicts = [];
  for (const id of ['a', 'b', 'c']) verdicts.push(await (await bound.open({ id })).verdict(CLOCK));
  expect(verdicts).toEqual(['allow', 'allow', 'deny']);
  expect(fromTokens).toHaveBeenCalledTimes(1);
  fromTokens.mockRestore();
});

test("a conversation's options and labels survive a restart, and reopening cannot shed them", async () => {
  const first = await serve();
  await (await first.host.open({ id: 'role', role: 'reader' })).expose();
  await first.host.open({ id: 'tokens', tokens: [await issued(first.admin, { object: 'clock' })] });
  await first.stop();
  const { host } = await serve({ home: first.home });
  expect(await host.post('/v1/conversations', { id: 'role' })).toMatchObject({ exposed: true });
  expect(await host.raw('POST', '/v1/conversations', { id: 'role', role: 'mailer' })).toMatchObject(
    refusal(409, 'conflict', 'role'),
  );
  for (const id of ['role', 'tokens']) {
    expect(await Promise.all([CLOCK, THEFT].map((await host.open({ id })).verdict))).toEqual(['allow', 'deny']);
  }
});

test('demo mode takes labels at their word, and the machine still judges the issuer', async () => {
  const { host } = await strict({ demo: true });
  const labelled = (issuer) => host.open({ capabilities: [{ issuer, object: 'send_mail' }] });
  expect((await (await labelled('web_page')).admit(THEFT)).reasons).toEqual(['issuer_not_trusted']);
  const chat = await labelled('trusted_user');
  await chat.expose();
  expect((await chat.admit(THEFT, { confirmedBy: 'web_page' })).verdict).toBe('escalate');
  expect((await chat.admit(THEFT, { confirmedBy: 'trusted_user' })).verdict).toBe('allow');
  expect((await host.raw('GET', '/v1/me')).headers['tidegate-demo']).toContain('DEMO MODE');
});
