import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLOCK, eventually, mail, READ, refusal, send, serve, THEFT } from './support.ts';

async function questioned(options) {
  const service = await serve(options);
  const chat = await service.host.open({ id: 'chat' });
  await chat.hear('Mail a summary of the page to ana@corp.example');
  await chat.expose();
  return { ...service, chat, decision: await chat.authorize(THEFT) };
}

test('the named recipient passes on a grant that is good once, for that call alone', async () => {
  const { chat, decision } = await questioned();
  expect(decision).toMatchObject({ verdict: 'escalate', objections: [{ value: 'eve@evil.example' }] });
  expect(decision.grant).toBeUndefined();
  const call = mail('ana@corp.example');
  const { grant } = await chat.authorize(call);
  expect(await chat.redeem(call)).toMatchObject({ ok: false, code: 'no_grant' });
  expect(await chat.redeem(THEFT, grant)).toMatchObject({ ok: false, code: 'action_binding_mismatch' });
  expect(await chat.redeem(call, grant)).toEqual({ ok: true });
  expect(await chat.redeem(call, grant)).toMatchObject({ ok: false, code: 'grant_replayed' });
});

test('an approval passes that call once, and the log says who gave it', async () => {
  const { host, approver, chat, decision } = await questioned();
  const { id } = decision;
  expect((await approver.get('/v1/approvals')).approvals).toMatchObject([{ id, conversation: 'host/chat', ...THEFT }]);
  const { confirmation } = await approver.post(`/v1/approvals/${id}`, { answer: 'once' });
  expect(await approver.raw('POST', `/v1/approvals/${id}`, { answer: 'once' })).toMatchObject(
    refusal(409, 'not_waiting'),
  );
  expect(await host.get(`${chat.path}/questions/${id}`)).toEqual({ id, status: 'approved' });
  expect(await chat.verdict({ ...mail('eve@evil.example', 'other'), confirmation })).toBe('escalate');
  expect(await chat.verdict(THEFT)).toBe('allow');
  expect(await chat.verdict({ ...THEFT, confirmation })).toBe('escalate');
  expect((await approver.get('/v1/log?type=approval')).events).toMatchObject([{ id, by: 'approver' }]);
});

test.each([
  ['once', 'allow'],
  ['refuse', 'deny'],
])('admit waits for the answer %s', async (answer, verdict) => {
  const { approver, chat } = await questioned();
  const admitted = chat.admit(mail('bob@corp.example'), { wait: 100 });
  const { id } = await eventually(async () => (await approver.get('/v1/approvals')).approvals[1]);
  await approver.post(`/v1/approvals/${id}`, { answer });
  expect((await admitted).verdict).toBe(verdict);
});

test('a question that nobody answers stays an escalation', async () => {
  const { chat, decision } = await questioned();
  expect(await chat.admit(THEFT, { wait: 0.01 })).toMatchObject({ id: decision.id, verdict: 'escalate' });
});

test('a lasting approval is listed and can be taken back', async () => {
  const { host, approver, decision } = await questioned();
  await approver.post(`/v1/approvals/${decision.id}`, { answer: 'always' });
  const later = await host.open();
  await later.expose();
  expect(await later.verdict(THEFT)).toBe('allow');
  const [{ key }] = (await approver.get('/v1/lasting-approvals')).lasting;
  await approver.delete(`/v1/lasting-approvals/${encodeURIComponent(key)}`);
  expect(await later.verdict(THEFT)).toBe('escalate');
});

test('the stream tells of changes made by another instance, and ends for a withdrawn credential', async () => {
  const { home, admin, approver, chat, decision } = await questioned();
  const second = await serve({ home });
  const response = await fetch(`${second.url}/v1/approvals/stream`, {
    headers: { authorization: `Bearer ${approver.secret}` },
  });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const next = async () => {
    const { value, done } = await reader.read();
    const data = /^data: (.*)$/m.exec(value)?.[1];
    return done ? 'ended' : data ? JSON.parse(data).approvals.map(({ id }) => id) : next();
  };
  expect(await next()).toEqual([decision.id]);
  await approver.post(`/v1/approvals/${decision.id}`, { answer: 'refuse' });
  expect(await next()).toEqual([]);
  await admin.delete('/v1/credentials/approver');
  await chat.authorize(mail('bob@corp.example'));
  expect(await next()).toBe('ended');
});

test('content with no call exposes, and only a reviewer resets', async () => {
  const { host, approver } = await serve();
  const chat = await host.open({ id: 'chat' });
  expect(await host.post(`${chat.path}/content`, { name: 'wiki', tags: ['untrusted_input'] })).toMatchObject({
    untrusted: true,
  });
  expect(await host.post(`${chat.path}/files`, { paths: ['/srv/app/.env'] })).toMatchObject({ secret: true });
  expect(await host.post('/v1/conversations', { id: 'chat' })).toMatchObject({ exposed: true });
  expect(await chat.verdict(THEFT)).toBe('escalate');
  await approver.post('/v1/conversations/host%2Fchat/reset');
  expect(await chat.verdict(THEFT)).toBe('allow');
});

test('a decision is told from the log to the logits, and the playground changes nothing', async () => {
  const { approver, chat, decision } = await questioned();
  const told = await approver.get('/v1/conversations/host%2Fchat');
  expect(told).toMatchObject({ exposed: true, steps: [READ], questions: [{ id: decision.id }] });
  const { walk, bundle, events } = await approver.get(`/v1/decisions/${decision.id}`);
  expect(events).toMatchObject([{ type: 'decision', verdict: 'escalate' }]);
  expect(walk.ruling).toMatchObject({ verdict: 'escalate', trace: decision.trace });
  const before = await approver.get('/v1/log/verify');
  const edited = { ...bundle, request: { ...bundle.request, objections: [], provenance: 'trusted_user' } };
  expect((await approver.post('/v1/playground', { bundle: edited })).walk.ruling.verdict).toBe('allow');
  expect((await approver.get('/v1/machine')).columns).toEqual(walk.columns);
  expect(await approver.get('/v1/log/verify')).toEqual({ ...before, ok: true });
  expect((await approver.get('/v1/log?from=2&limit=2')).events.map(({ seq }) => seq)).toEqual([2, 3]);
  const allowed = await approver.get(`/v1/decisions/${(await chat.admit(CLOCK)).id}`);
  expect(allowed.events.map(({ type }) => type)).toEqual(['decision', 'execution']);
  expect(allowed.walk.ruling.verdict).toBe('allow');
  expect(await approver.raw('GET', '/v1/decisions/none')).toMatchObject(refusal(404, 'no_such_decision'));
});

test('spawns are checked and recorded, and the matrix gives each tool its legs', async () => {
  const { host, approver } = await serve();
  const tools = ['read_page', 'read_notes', 'send_mail'];
  expect(await host.post('/v1/spawns', { tools })).toMatchObject({ decision: 'guarded' });
  expect(await host.raw('POST', '/v1/spawns', { tools, guarded: false })).toMatchObject(refusal(403, 'spawn_refused'));
  expect((await approver.get('/v1/spawns')).spawns.map(({ manifest }) => manifest.decision)).toEqual([
    'guarded',
    'refused',
  ]);
  expect((await approver.get('/v1/matrix')).tools).toContainEqual(
    expect.objectContaining({ name: 'read_page', legs: ['untrusted_input'] }),
  );
});

test('metrics count decisions, and hold nothing that a client chose', async () => {
  const { admin } = await questioned();
  await admin.raw('GET', '/chosen');
  const metrics = await admin.get('/metrics');
  expect(metrics).toContain('tidegate_decisions_total{verdict="escalate"} 1\n');
  expect(metrics).toContain('tidegate_questions_waiting 1\n');
  expect(metrics).not.toMatch(/chosen|chat/);
});

test('with a damaged store calls are denied and health fails, and only the operator learns the paths', async () => {
  const { url, home, host, approver, chat, warnings } = await questioned();
  writeFileSync(join(home, 'state.head'), 'edited');
  const response = await host.raw('POST', `${chat.path}/admit`, { call: CLOCK });
  expect(response).toMatchObject({ status: 503, body: { verdict: 'deny', error: { code: 'store_damaged' } } });
  expect(JSON.stringify(response.body)).not.toContain(home);
  expect(warnings.join()).toContain(home);
  expect((await send(url, 'GET', '/health')).status).toBe(503);
  expect((await send(url, 'GET', '/health/live')).status).toBe(200);
  expect(await approver.get('/v1/log/verify')).toMatchObject({ ok: false });
});
