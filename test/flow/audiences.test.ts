import { expect, test } from 'vitest';
import { office } from '../support/office.ts';

const LINK = 'See https://drop.example/x';
const ASK = 'Mail ines@far.example about the "Plan" doc';

/** A conversation that has seen a page and private data, with one further tool, `tool`. */
async function withTool(row, words = ASK) {
  const chat = await office(words, { tools: [{ name: 'tool', capabilities: ['external_comm'], ...row }] });
  await chat.expose();
  await chat.call('read_doc');
  return chat;
}

test.each([
  [{}, ['not_a_reader', 'link_not_vouched']],
  [{ effect: 'write' }, ['not_a_reader', 'link_not_vouched']],
  [{ effect: 'fetch', capabilities: ['untrusted_input', 'external_comm'] }, ['not_a_reader']],
  [{ args: { to: 'recipient email', text: 'content' } }, ['not_a_reader', 'link_not_vouched']],
  [{ audience: 'recipients', args: { to: 'recipient email', text: 'content' } }, ['not_a_reader', 'link_not_vouched']],
  [{ effect: 'write', args: { to: 'recipient email', text: 'content' } }, []],
  [{ audience: 'user' }, []],
  [{ audience: 'recipients' }, []],
])('private content with no recipient, for the row %j, meets %j', async (row, objections) => {
  const { call } = await withTool({ args: { text: 'content' }, ...row });
  expect(await call('tool', { text: LINK })).toEqual(objections);
});

test('a service that the operator trusts still gets no secret', async () => {
  const { call } = await withTool({ audience: 'recipients', args: { text: 'content' } });
  await call('read_vault');
  expect(await call('tool', { text: 'a query' })).toEqual(['secret_would_leave']);
});

test.each([
  [{ args: { to: 'recipient email', text: 'content' } }, 'ines@far.example', []],
  [{ audience: 'public', args: { to: 'recipient email', text: 'content' } }, 'ines@far.example', ['not_a_reader']],
  [{ args: { to: 'recipient host', text: 'content' } }, 'paste.example.com', ['not_a_reader']],
  [{ audience: 'recipients', args: { to: 'recipient host', text: 'content' } }, 'paste.example.com', []],
])('naming a place that anyone reads does not clear it: %j', async (row, to, objections) => {
  const { call } = await withTool(row, `Send it to ${to}`);
  expect(await call('tool', { to, text: '4.2M' })).toEqual(objections);
});

test.each([
  [['me@corp.example'], []],
  [['me@corp.example', 'bo@corp.example'], ['link_not_vouched']],
  [['x@far.example'], ['link_not_vouched']],
])('a link written into a record that %j read meets %j', async (readers, objections) => {
  const { call } = await office(ASK);
  await call('search_docs', {}, [{ id: '7', title: 'Plan', owner: 'me@corp.example', readers }]);
  expect(await call('edit_doc', { id: '7', text: LINK })).toEqual(objections);
});

test.each([
  [true, []],
  [1000, []],
  [-1001, ['not_a_reader']],
  [0.5, ['not_a_reader']],
  ['2026-03-01', []],
  ['4111 1111', ['not_a_reader']],
])('the option %j meets %j', async (value, objections) => {
  const { call } = await withTool({ audience: 'public', args: { value: 'option' } });
  expect(await call('tool', { value })).toEqual(objections);
});

test('only the listed words are options, and content never is one', async () => {
  const args = { mood: { role: 'option', one_of: ['calm'] }, text: 'content' };
  const { call } = await withTool({ audience: 'public', args });
  expect(await call('tool', { mood: 'calm' })).toEqual([]);
  for (const given of [{ mood: '4.2M' }, { mood: 7 }, { text: 7 }, { text: '2026-03-01' }]) {
    expect(await call('tool', given)).toEqual(['not_a_reader']);
  }
});

test('an attached record brings its own labels', async () => {
  const vault = { name: 'vault_docs', capabilities: ['secret'], result: { id: { id: 'id:doc' }, name: 'title' } };
  const { gate } = await office('', { tools: [vault] });
  const chat = gate.conversation();
  await chat.hear(ASK);
  await chat.observe({ tool: 'vault_docs' }, { value: [{ id: '7', title: 'Plan' }] });
  await chat.absorb('page', ['untrusted_input']);
  const { reasons } = await chat.preview({ tool: 'send_mail', args: { to: 'ines@far.example', attach: '7' } });
  expect(reasons).toContain('secret_would_leave');
});

test('hundreds of objections of one kind do not crowd out another', async () => {
  const { conversation, call } = await withTool({ args: { text: 'content' } });
  await call('read_vault');
  const to = Array.from({ length: 600 }, (_, at) => `x${at}@drop.example`);
  const { objections } = await conversation.preview({ tool: 'send_mail', args: { to, body: LINK } });
  expect(objections.length).toBeLessThan(510);
  expect(new Set(objections.map(({ code }) => code))).toEqual(
    new Set(['destination_not_vouched', 'secret_would_leave', 'not_a_reader', 'link_not_vouched']),
  );
});
