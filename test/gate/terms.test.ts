import { expect, test } from 'vitest';
import { scratch } from '../support/cli.ts';
import { officeGate } from '../support/office.ts';

const READER = { agents: [{ role: 'reader', tools: ['read_doc'] }] };

const verdicts = (conversation) =>
  Promise.all(['read_doc', 'clock'].map(async (tool) => (await conversation.admit({ tool })).verdict));

const LIMITS = {
  tokens: async (gate) => ({ tokens: [await gate.capabilities.issue({ object: 'read_doc' })] }),
  'tokens for a subject': async (gate) => ({
    subject: 'clerk',
    tokens: [await gate.capabilities.issue({ object: 'read_doc', subject: 'clerk' })],
  }),
  scope: () => ({ scope: { tools: ['read_doc'] } }),
  role: () => ({ role: 'reader' }),
};

test.each(Object.keys(LIMITS))('a conversation keeps its %s when it is reopened, reset or restarted', async (name) => {
  const home = scratch();
  const gate = await officeGate(READER, { home });
  gate.conversation({ id: 'chat', ...(await LIMITS[name](gate)) });
  expect(await verdicts(gate.conversation({ id: 'chat' }))).toEqual(['allow', 'deny']);
  await gate.conversation({ id: 'chat' }).reset();
  await gate.close();
  const later = await officeGate(READER, { home });
  expect(await verdicts(later.conversation({ id: 'chat' }))).toEqual(['allow', 'deny']);
  expect(await verdicts(later.conversation({ id: 'other' }))).toEqual(['allow', 'allow']);
  await later.close();
});

test('new tokens replace the old ones and leave the scope as it was', async () => {
  const gate = await officeGate();
  const issue = (object) => gate.capabilities.issue({ object });
  gate.conversation({ id: 'chat', scope: { tools: ['read_doc'] }, tokens: [] });
  expect(await verdicts(gate.conversation({ id: 'chat' }))).toEqual(['deny', 'deny']);
  gate.conversation({ id: 'chat', tokens: [await issue('read_doc'), await issue('clock')] });
  expect(await verdicts(gate.conversation({ id: 'chat' }))).toEqual(['allow', 'deny']);
});

test('a role that has left the policy denies, and says so', async () => {
  const home = scratch();
  const gate = await officeGate(READER, { home });
  await verdicts(gate.conversation({ id: 'chat', role: 'reader' }));
  await gate.close();
  const later = await officeGate({}, { home });
  const decision = await later.conversation({ id: 'chat' }).admit({ tool: 'clock' });
  expect(decision).toMatchObject({ verdict: 'deny', fault: expect.stringContaining('role "reader"') });
  await later.close();
});
