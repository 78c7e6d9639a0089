import { expect, test } from 'vitest';
import { office } from '../support/office.ts';

const ORDER = { id: 7, buyer: 'bo@out.example' };
const reply = { tool: 'send_mail', args: { to: ORDER.buyer, body: 'It has shipped.' } };

async function desk(declared = {}) {
  const result = { id: { id: 'id:order' }, readers: { buyer: 'email' }, ...declared };
  const chat = await office('', {
    listed: { email: [ORDER.buyer] },
    tools: [{ name: 'find_order', capabilities: ['private_data'], result }],
  });
  await chat.expose();
  const lookUp = (found, args = {}) => chat.conversation.observe({ tool: 'find_order', args }, found);
  return { lookUp, reply: () => chat.conversation.admit(reply) };
}

const FAILURES = [{ value: 'not found' }, { value: null }, { value: new Error('503'), isError: true }];

test.each(FAILURES)('a look-up that gives %j can be declared to carry nothing', async (failure) => {
  const { lookUp, reply } = await desk({ empty_is_public: true });
  await lookUp(failure);
  await lookUp({ value: ORDER });
  expect((await reply()).verdict).toBe('allow');
});

test.each([{ id: 8, buyer: 'cy@out.example' }, { id: 8 }, new Map([[8, 'cy']])])(
  'the record %j stays private all the same',
  async (value) => {
    const { lookUp, reply } = await desk({ empty_is_public: true });
    await lookUp({ value });
    expect((await reply()).reasons).toContain('not_a_reader');
  },
);

test.each(FAILURES)('with no such declaration, the advice after %j is to make it', async (failure) => {
  const { lookUp, reply } = await desk();
  await lookUp(failure);
  expect((await reply()).objections[0].fix).toMatch(/find_order.*empty_is_public/);
});

test('advice to add an insider says all that it lets out, and is not given where it would not work', async () => {
  const fixes = [];
  for (const insiders_read of [true, false]) {
    const { lookUp, reply } = await desk({ insiders_read });
    await lookUp({ value: { id: 8, buyer: 'cy@out.example' } });
    fixes.push((await reply()).objections[0].fix);
  }
  expect(fixes).toEqual([expect.stringMatching(/^insiders: .*other people's records/), undefined]);
});

test.each([
  ['a.md', []],
  ['.env', ['secret_would_leave', 'not_a_reader']],
])('the argument %s of a row with no roles keeps its readers unless it names a secret', async (file, codes) => {
  const { lookUp, reply } = await desk();
  await lookUp({ value: ORDER }, { file });
  expect((await reply()).objections.map(({ code }) => code)).toEqual(codes);
});
