import { once } from 'node:events';
import { request } from 'node:http';
import { expect, test } from 'vitest';
import { eventually, refusal, serve, THEFT } from './support.ts';

/** A host with a token for mail, in an exposed conversation. */
async function exposed(options = {}) {
  const service = await serve({ issue: false });
  const { admin, approver, add } = service;
  const tokenFor = async (object) => (await admin.post('/v1/tokens', { object })).token;
  const host = await add('desk', 'host', options.binding);
  const chat = await host.open({ id: 'chat', ...(options.terms ?? { tokens: [await tokenFor('send_mail')] }) });
  await chat.expose();
  const question = () => eventually(async () => (await approver.get('/v1/approvals')).approvals[0]);
  const approve = ({ id }) => approver.post(`/v1/approvals/${id}`, { answer: 'once' });
  /** The answer to a call that waits, when `meanwhile` happens before the yes. */
  async function admitAfter(meanwhile) {
    const waiting = host.raw('POST', `${chat.path}/admit`, { call: THEFT, wait: 100 });
    const asked = await question();
    await meanwhile();
    await approve(asked);
    return waiting;
  }
  return { ...service, host, chat, tokenFor, question, approve, admitAfter };
}

test('a yes lets a waiting call run, and both verdicts are counted', async () => {
  const { admin, admitAfter } = await exposed();
  expect((await admitAfter(() => undefined)).body.verdict).toBe('allow');
  const metrics = await admin.get('/metrics');
  for (const verdict of ['escalate', 'allow']) expect(metrics).toContain(`{verdict="${verdict}"} 1\n`);
});

test('a credential that was withdrawn while its call waited gets no allow', async () => {
  const { admin, admitAfter } = await exposed();
  expect((await admitAfter(() => admin.delete('/v1/credentials/desk'))).body.verdict).toBe('escalate');
});

test('a call that waited is judged with the tokens that its conversation holds by then', async () => {
  const { host, tokenFor, admitAfter } = await exposed();
  const { body } = await admitAfter(async () => host.open({ id: 'chat', tokens: [await tokenFor('clock')] }));
  expect(body.verdict).toBe('deny');
});

test.each([
  [{}, { status: 200, body: { verdict: 'deny' } }],
  [{ role: 'mailer' }, refusal(403, 'forbidden', 'role')],
])('a call that waited is judged with the binding that its host has by then: %j', async (terms, expected) => {
  const { admin, admitAfter } = await exposed({ binding: { role: 'mailer' }, terms });
  expect(await admitAfter(() => admin.put('/v1/credentials/desk/binding', { role: 'reader' }))).toMatchObject(expected);
});

test('a yes is not spent on a client that has gone', async () => {
  const { url, host, chat, question, approve } = await exposed();
  const headers = { 'content-type': 'application/json', authorization: `Bearer ${host.secret}` };
  const sent = request(url, { method: 'POST', path: `${chat.path}/admit`, headers, agent: false });
  sent.end(JSON.stringify({ call: THEFT, wait: 100 }));
  const asked = await question();
  await once(sent.destroy(), 'error');
  await host.get('/v1/me');
  await approve(asked);
  expect(await chat.verdict(THEFT)).toBe('allow');
});
