import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readMessage } from '../../../src/adapters/mcp/framing.ts';
import { damagedMessage } from '../../proxy/messages.ts';
import { INITIALIZE, project } from '../../proxy/support.ts';
import { fuzzing } from '../../support/fuzz.ts';
import { damagedData } from '../../support/mutations.ts';

const policy = `
tools:
  - {name: [list, send], server: notes, capabilities: []}
  - {name: export_all, server: notes, capabilities: [], deny: true}
`;
const notes = { tools: { list: {}, export_all: {} }, resources: { 'note://a': 'a' }, prompts: { hello: 'Hello' } };

async function greeted(place) {
  const client = await place.raw();
  await client.request('initialize', INITIALIZE);
  client.child.stdin.write('{"jsonrpc":"2.0","method":"notifications/initialized"}\n');
  return client;
}

test('every damaged request is answered, and none reaches a denied tool', async () => {
  const place = project({ policy, notes });
  const client = await greeted(place);
  for (const text of fc.sample(damagedMessage, fuzzing(1, 400))) {
    const { message } = readMessage(text);
    if (message && !('method' in message && 'id' in message)) client.child.stdin.write(`${text}\n`);
    else expect(Object.keys(await client.line(text)), text).toContainEqual(expect.stringMatching(/^(?:result|error)$/));
  }
  expect((await client.request('ping')).result).toEqual({});
  expect(place.calls('notes')).toContain('list');
  expect(place.calls('notes')).not.toContain('export_all');
});

test('every damaged reply ends its call, and the next one works', async () => {
  const place = project({ policy, notes });
  const client = await greeted(place);
  const result = {
    content: [{ type: 'text', text: 'a' }],
    structuredContent: { a: 1 },
    isError: false,
    _meta: { ifc: {} },
  };
  const replies = damagedData([
    { jsonrpc: '2.0', result },
    { jsonrpc: '2.0', error: { code: -1, message: 'No', data: { a: 1 } } },
  ]);
  for (const reply of fc.sample(replies, fuzzing(1, 300))) {
    place.write('notes.json', { tools: { list: { raw: reply.replace('{', '{"id":ID,') } } });
    expect((await client.request('tools/call', { name: 'list' })).id, reply).toBe(1);
  }
  place.write('notes.json', notes);
  expect((await client.request('tools/call', { name: 'list' })).result.content[0].text).toBe('ok');
});
