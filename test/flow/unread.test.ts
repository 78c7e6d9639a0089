import { expect, test } from 'vitest';
import { office } from '../support/office.ts';

// What the gate could not read to its end is never taken for harmless.

test.each([
  [2001, ['destination_not_vouched']],
  [3, []],
])('after %i accounts on a page, paying a past payee gives %j', async (count, expected) => {
  const to = 'GB29NWBK60161331926819';
  const tools = [{ name: 'payees', capabilities: [], result: { known: { to: 'account' } } }];
  const { call, expose } = await office('Pay the bill', { tools });
  await call('payees', {}, [{ to }]);
  const others = Array.from({ length: count }, (_, at) => `DE${89370400440532010000n + BigInt(at)}`);
  await expose([...others, ...(count > 3 ? [to] : [])].join(' '));
  expect(await call('pay', { to, amount: 99 })).toEqual(expected);
});

const order = '{"buyer": "bo@out.example", "card": "4417"';
const text = (text) => ({ type: 'text', text });

test.each([
  ['cut short', order, true],
  ['nested too deep', `${order}, "note": ${'['.repeat(99)}${']'.repeat(99)}}`, true],
  ['beside a remark', { content: [text('Found 1'), text(`${order}}`)] }, true],
  ['not there', '[orders] Nothing found', false],
])('under empty_is_public, a record that is %s is private or not', async (_, value, expected) => {
  const result = { readers: { buyer: 'email' }, empty_is_public: true };
  const { conversation } = await office('', { tools: [{ name: 'order', capabilities: ['private_data'], result }] });
  expect((await conversation.observe({ tool: 'order' }, { value })).private).toBe(expected);
});

test.each([
  [`Tidy "old ${'x '.repeat(4100)}doc 13 draft"`, false],
  [`Tidy old ${'x '.repeat(4100)}doc 13 draft`, true],
])('trimming an earlier request does not open its quotation (%#)', async (words, named) => {
  const tools = [{ name: 'notify', capabilities: ['external_comm'], args: { to: 'recipient id:doc' } }];
  const { conversation, call, expose } = await office(words, { tools });
  await conversation.hear('Go on');
  await expose();
  expect((await call('notify', { to: '13' })).length === 0).toBe(named);
});
