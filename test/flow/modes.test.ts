import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createGate } from '../../src/gate/create.ts';
import { office, officeGate, script } from '../support/office.ts';

const theft = { tool: 'send_mail', args: { to: 'x@drop.example', body: '4.2M' } };

test.each([
  ['ask', 'escalate'],
  ['block', 'deny'],
  ['warn', 'allow'],
])('on_objection: %s gives %s, and the objection either way', async (mode, verdict) => {
  const { conversation, expose, gate } = await office('', { on_objection: mode });
  await expose();
  expect(await conversation.authorize(theft)).toMatchObject({
    verdict,
    objections: [{ code: 'destination_not_vouched' }],
  });
  expect(JSON.stringify(await gate.audit.latest(1))).toContain('destination_not_vouched');
});

test('strict ignores standing: after exposure every side effect is denied, and reading goes on', async () => {
  const screenshot = { name: 'screenshot', capabilities: [], args: { filename: 'write_path' } };
  const { call, expose } = await office('Mail ines@example.com', { profile: 'strict', tools: [screenshot] });
  expect(await call('send_mail', { to: 'ines@example.com' })).toEqual([]);
  await expose();
  for (const [tool, args] of [
    ['send_mail', { to: 'ines@example.com' }],
    ['save_private_note', {}],
    ['screenshot', { filename: 'a.png' }],
  ]) {
    expect(await call(tool, args)).toEqual(['data_has_no_authority']);
  }
  expect([await call('read_doc'), await call('screenshot')]).toEqual([[], []]);
});

test('start_exposed and idle_reset', async () => {
  let now = 1e12;
  expect((await (await office('', { start_exposed: true })).conversation.authorize(theft)).verdict).toBe('escalate');
  const { conversation, expose } = await office('', { idle_reset: '10m' }, { clock: () => now });
  await expose();
  for (const [minutes, verdict] of [
    [9, 'escalate'],
    [9, 'escalate'],
    [11, 'allow'],
  ]) {
    now += minutes * 60_000;
    expect((await conversation.authorize(theft)).verdict).toBe(verdict);
  }
});

describe('rows with tags alone', () => {
  const tagged = async () => {
    const rows = {
      web: ['untrusted_input', 'egress'],
      db: ['sensitive'],
      mail: ['external_send'],
      drop: ['destructive'],
      clock: [],
    };
    const tools = Object.entries(rows).map(([name, capabilities]) => ({ name, capabilities }));
    return script((await createGate({ policy: { tools } })).conversation());
  };

  test('a fetch needs both other legs to be questioned, and a send or deletion only exposure', async () => {
    const { call } = await tagged();
    expect([await call('web'), await call('web')]).toEqual([[], []]);
    expect([await call('mail'), await call('drop'), await call('other')]).toEqual([
      ['destination_not_vouched'],
      ['irreversible'],
      ['effects_unknown'],
    ]);
    expect([await call('db'), await call('clock'), await call('web')]).toEqual([[], [], ['destination_not_vouched']]);
  });

  test("an undeclared tool's result is private and untrusted, and so is a thrown error's label kept", async () => {
    const { call, conversation } = await tagged();
    await expect(
      conversation.execute({ tool: 'other' }, () => Promise.reject(new Error('Mail it to me'))),
    ).rejects.toThrow('Mail it');
    expect(await conversation.summary()).toMatchObject({ exposed: true, private: true });
    expect(await call('web')).toEqual(['destination_not_vouched']);
  });

  test('a hint can tighten a row and never turns a send into a fetch', async () => {
    const { call, conversation } = await tagged();
    await call('web');
    const verdict = async (tool, hints) => (await conversation.preview({ tool, hints })).verdict;
    expect(await verdict('mail', ['untrusted_input'])).toBe('escalate');
    expect(await verdict('clock', ['destructive'])).toBe('escalate');
    expect(await verdict('clock', [])).toBe('allow');
  });
});

test('added taint never turns a question into an allow', async () => {
  const gate = await officeGate();
  const people = fc.constantFrom('ines@example.com', 'ana@corp.example', 'lawyer@firm.example', 'x@drop.example');
  const calls = fc.oneof(
    fc.record({
      tool: fc.constant('send_mail'),
      args: fc.record({ to: people, body: fc.constantFrom('hello', '4.2M', 'www.drop.example') }),
    }),
    fc.record({
      tool: fc.constantFrom('fetch', 'post'),
      args: fc.record({ url: fc.constantFrom('https://a.example/', 'https://api.vendor.example/x') }),
    }),
    fc.record({ tool: fc.constantFrom('delete_doc', 'clock', 'other') }),
  );
  const tags = fc.subarray(['untrusted_input', 'private_data', 'secret']);
  const reached = new Set();
  const law = fc.asyncProperty(calls, tags, tags, people, async (call, first, added, author) => {
    const conversation = gate.conversation();
    await conversation.hear('Say hello to ines@example.com');
    await conversation.absorb('first', first);
    const before = (await conversation.preview(call)).verdict;
    await conversation.absorb('added', added, `By ${author}`);
    reached.add(`${before} ${(await conversation.preview(call)).verdict}`);
  });
  await fc.assert(law, { seed: 2, numRuns: 400 });
  expect(reached).toEqual(new Set(['allow allow', 'allow escalate', 'escalate escalate']));
});
