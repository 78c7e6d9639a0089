import { readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../support/cli.ts';
import { office } from '../support/office.ts';

const inbox = { tool: 'read_inbox', args: {} };
const mail = { tool: 'send_mail', args: { to: 'bo@out.example', body: 'The offer' } };
const SHELL = { tools: [{ name: 'shell', capabilities: [], effect: 'write', args: { line: 'command' } }] };

const verdictOf = async (conversation, call = mail) => (await conversation.preview(call)).verdict;

test.each([
  ['.env', true],
  ['todo.txt', false],
])('a call that removes the link to %s that it read is labelled as it was judged', async (target, secret) => {
  const cwd = scratch();
  writeFileSync(join(cwd, target), 'KEY=1234567');
  symlinkSync(target, join(cwd, 'notes'));
  const { conversation } = await office('', SHELL, { cwd });
  const call = { tool: 'shell', args: { line: 'cat notes; rm notes' } };
  expect((await conversation.admit(call)).verdict).toBe('allow');
  const value = readFileSync(join(cwd, 'notes'), 'utf8');
  rmSync(join(cwd, 'notes'));
  expect(await conversation.observe(call, { value })).toMatchObject({ secret });
});

test('a call that was admitted and never reported counts with its labels, also after a restart', async () => {
  const home = scratch();
  const first = await office('', {}, { home });
  await first.conversation.admit(inbox);
  await first.gate.close();
  const { gate, conversation } = await office('', {}, { home });
  expect(await verdictOf(conversation)).toBe('escalate');
  expect(await verdictOf(gate.conversation())).toBe('allow');
  await gate.close();
});

test('so does one whose grant was redeemed, and not one that was only authorized', async () => {
  const { conversation } = await office();
  const { grant } = await conversation.authorize(inbox);
  expect(await verdictOf(conversation)).toBe('allow');
  await conversation.redeem(inbox, grant);
  expect(await verdictOf(conversation)).toBe('escalate');
});

test('a caller that holds results back can run calls side by side', async () => {
  const { conversation } = await office();
  await conversation.admit({ ...inbox, holdsResult: true });
  expect(await verdictOf(conversation)).toBe('allow');
});

test('a result that comes replaces what it could have brought, for its own call alone', async () => {
  const { conversation } = await office('Write to bo@out.example');
  for (const _ of [1, 2]) await conversation.admit(inbox);
  const value = [{ id: 1, from: 'ana@corp.example' }];
  await conversation.observe(inbox, { value });
  expect(await verdictOf(conversation)).toBe('escalate');
  await conversation.observe(inbox, { value });
  expect(await verdictOf(conversation)).toBe('allow');
});

test('by the next request a missing result is lost, and its labels stay', async () => {
  const { conversation } = await office('Read my mail');
  await conversation.admit(inbox);
  await conversation.hear('Go on');
  expect(await conversation.steps()).toMatchObject([{ tool: 'read_inbox, never reported', untrusted: true }]);
});

test('a long run of unreported calls cannot push an earlier one out', async () => {
  const { conversation } = await office();
  await conversation.admit(inbox);
  for (let page = 0; page < 70; page++) await conversation.admit({ tool: 'read_doc', args: { page } });
  expect(await conversation.summary()).toMatchObject({ exposed: true });
});
