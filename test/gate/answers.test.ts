import { expect, test } from 'vitest';
import { scratch } from '../support/cli.ts';
import { office, script } from '../support/office.ts';

const mail = (body, to = 'bo@out.example') => ({ tool: 'send_mail', args: { to, body } });

async function exposed(options = {}) {
  const chat = await office('Tidy up', {}, options);
  await chat.expose();
  const ask = async (call) => (await chat.conversation.admit(call)).id;
  const answer = async (call, given) => chat.gate.approvals.answer(await ask(call), given);
  return { ...chat, ask, answer };
}

const REFUSED = { verdict: 'deny', reasons: expect.arrayContaining(['refused']) };

test('a refused call does not run when its destination is approved for another, also after a restart', async () => {
  const home = scratch();
  const { gate, ask } = await exposed({ home });
  const [first, second] = [await ask(mail('One')), await ask(mail('Two'))];
  await gate.approvals.answer(first, 'refuse');
  await gate.approvals.answer(second, 'conversation');
  await gate.close();
  const again = await office('Tidy up', {}, { home });
  const decision = await again.conversation.admit(mail('One'));
  expect(decision).toMatchObject(REFUSED);
  expect(decision.message).toMatch(/user refused/);
  expect((await again.conversation.admit(mail('Two'))).verdict).toBe('allow');
  await again.gate.close();
});

test.each([
  ['once', 'refuse', 'deny'],
  ['refuse', 'once', 'allow'],
])('of two cards for one call, %s and then %s gives %s', async (one, other, verdict) => {
  const { gate, conversation, call, ask } = await exposed();
  const old = await ask(mail('One'));
  await call('read_doc');
  const newer = await ask(mail('One'));
  expect(newer).not.toBe(old);
  await gate.approvals.answer(old, one);
  await gate.approvals.answer(newer, other);
  expect((await conversation.admit(mail('One'))).verdict).toBe(verdict);
});

test('a refusal ends with the next request, or with none becomes a question after ten minutes', async () => {
  let now = Date.now();
  const { conversation, answer } = await exposed({ clock: () => now });
  await answer(mail('One'), 'refuse');
  await answer(mail('Two'), 'conversation');
  now += 10 * 60_000 - 1;
  expect((await conversation.admit(mail('One'))).verdict).toBe('deny');
  now += 1;
  expect((await conversation.admit(mail('One'))).verdict).toBe('escalate');
  await conversation.hear('Send it after all');
  expect((await conversation.admit(mail('One'))).verdict).toBe('allow');
});

test.each([
  [false, 'deny'],
  [undefined, 'escalate'],
  [true, 'allow'],
])('when ask gives %s, the verdict is %s', async (given, verdict) => {
  const { gate } = await exposed();
  expect((await gate.conversation({ id: 'chat', ask: () => given }).admit(mail('One'))).verdict).toBe(verdict);
});

test('a withdrawal holds at once in the conversation that asked, and the log names who withdrew what', async () => {
  const { gate, conversation, answer } = await exposed();
  await answer(mail('One'), 'always');
  await answer(mail('One', 'cy@out.example'), 'always');
  expect((await conversation.admit(mail('Two'))).verdict).toBe('allow');
  const { key } = (await gate.approvals.lasting()).find(({ what }) => what.includes('bo@'));
  await gate.approvals.forget(key, 'desk');
  for (const body of ['One', 'Two']) expect((await conversation.admit(mail(body))).verdict).toBe('escalate');
  expect((await conversation.admit(mail('Two', 'cy@out.example'))).verdict).toBe('allow');
  expect(await gate.audit.latest(1, { type: 'approval_withdrawn' })).toMatchObject([
    { by: 'desk', what: 'email bo@out.example' },
  ]);
  await answer(mail('Three'), 'conversation');
  expect((await conversation.admit(mail('Four'))).verdict).toBe('allow');
});

test('every unknown recipient is marked in the question, or counted', async () => {
  const { conversation } = await exposed();
  const to = (length) => Array.from({ length }, (_, at) => `p${at}@out.example`);
  expect((await conversation.admit(mail('One', to(55)))).objections.map(({ value }) => value)).toEqual(to(55));
  const { objections } = await conversation.admit(mail('One', to(507)));
  expect([objections.length, objections.at(-1).detail]).toEqual([501, expect.stringContaining('7 more')]);
});

const NOTES = {
  tools: [
    { name: 'jot', capabilities: [], effect: 'write', audience: 'user', args: { text: 'content' } },
    { name: 'recall', capabilities: [] },
  ],
};

test.each([
  ['jot', 'recall', ['private_data'], ['not_a_reader']],
  ['jot', 'recall', [], []],
  ['memory.save', 'memory.load', ['private_data'], ['not_a_reader']],
  ['memory.save', 'memory.load', [], []],
])('a handle written with %s and read back with %s keeps the labels %j', async (write, read, tags, objections) => {
  const { gate, conversation } = await office('', NOTES);
  const { handle } = conversation.values.label('Pay is 90k', { tags });
  await conversation.values.execute({ tool: write, args: { text: handle } }, () => 'ok');
  expect(await conversation.summary()).toMatchObject({ private: false });
  // A named store outlives the conversation.
  const { call, expose } = script(write === 'jot' ? conversation : gate.conversation());
  await call(read, {}, 'Pay is 90k');
  await expose();
  expect(await call('post_public', { text: 'Pay is 90k' })).toEqual(objections);
});

test.each([
  ['refusal', 'refused'],
  ['withdrawal', 'grant_expired'],
  ['wait', undefined],
])('a grant that was given before a %s gets %s', async (event, code) => {
  const { gate, conversation, ask, answer } = await exposed();
  const waiting = await ask(mail('One'));
  await answer(mail('Two'), 'always');
  const { grant } = await conversation.authorize(mail('One'));
  if (event === 'refusal') await gate.approvals.answer(waiting, 'refuse');
  if (event === 'withdrawal') await gate.approvals.forget((await gate.approvals.lasting())[0].key);
  expect((await conversation.redeem(mail('One'), grant)).code).toBe(code);
});
