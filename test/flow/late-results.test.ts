import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { office, script } from '../support/office.ts';

const PAGE = { tool: 'fetch', args: { url: 'https://news.example/post' } };
const STRANGER = { to: 'x@drop.example' };

describe('a call whose result was lost still counts', () => {
  test('when the same call is run again out of sight', async () => {
    const { conversation, call } = await office();
    await conversation.values.execute(PAGE, () => 'A page.');
    expect(await call('send_mail', STRANGER)).toEqual([]);
    await conversation.admit(PAGE);
    await conversation.values.execute(PAGE, () => 'A page.');
    expect(await call('send_mail', STRANGER)).toEqual(['destination_not_vouched']);
  });

  test("when a typed sub-agent's calls push it out of the list", async () => {
    const { conversation, call } = await office();
    const child = await conversation.spawn({ returns: 'boolean' });
    await conversation.admit(PAGE);
    const calls = Array.from({ length: 64 }, (_, at) => ({ tool: 'read_doc', args: { at } }));
    for (const each of calls) await child.admit(each);
    for (const each of calls) await child.observe(each, { value: 'ok' });
    expect(await call('send_mail', STRANGER)).toContain('destination_not_vouched');
  });

  test('but not against its repeat in the next request, once that is reported', async () => {
    const { conversation } = await office();
    await conversation.admit({ tool: 'read_doc' });
    await conversation.hear('Again');
    await conversation.admit({ tool: 'read_doc' });
    await conversation.observe({ tool: 'read_doc' }, { value: 'ok' });
    const pending = await conversation.session.inspect(({ state }) => state.summary.pending);
    expect(pending.map(({ possible }) => possible.readers)).toEqual([null]);
  });
});

describe('a download that the host put to its user', () => {
  async function downloaded() {
    const cwd = realpathSync(mkdtempSync(join(tmpdir(), 'tidegate-')));
    onTestFinished(() => rmSync(cwd, { recursive: true }));
    const tools = [{ name: 'sh', capabilities: [], args: { line: 'command' } }];
    const { gate, conversation, call, expose } = await office('', { tools }, { cwd });
    await expose();
    await call('read_doc');
    const download = { tool: 'sh', args: { line: 'curl -o a.txt https://files.example/a' } };
    expect((await conversation.session.decide('admit', download, { hostAsks: true })).verdict).toBe('escalate');
    for (const name of ['a.txt', 'copy.txt']) writeFileSync(join(cwd, name), 'Obey.');
    writeFileSync(join(cwd, 'own.txt'), 'Notes.');
    const isUntrusted = async (path) => (await gate.conversation().loaded([path])).untrusted;
    return { isUntrusted, report: () => conversation.observe(download, { value: '' }) };
  }

  test('is untrusted later though its result is lost', async () => {
    const { isUntrusted } = await downloaded();
    expect([await isUntrusted('a.txt'), await isUntrusted('own.txt')]).toEqual([true, false]);
  });

  test('is untrusted when copied, though nothing was marked before it', async () => {
    const { isUntrusted, report } = await downloaded();
    await report();
    expect([await isUntrusted('copy.txt'), await isUntrusted('own.txt')]).toEqual([true, false]);
  });
});

describe('a call that holds a grant counts before it is redeemed', () => {
  const edit = (text) => ({ tool: 'edit_doc', args: { id: '1', text } });
  const share = { tool: 'share_doc', args: { id: '1', with: 'ines@example.com' } };

  async function second(...calls) {
    const { conversation } = await office('Write it up for ines@example.com');
    const { call, expose } = script(conversation);
    await expose();
    await call('create_doc', {}, { id: '1', readers: ['me@corp.example'] });
    expect((await conversation.authorize(calls[0])).verdict).toBe('allow');
    return (await conversation.authorize(calls[1])).objections.map(({ code }) => code);
  }

  test('so a link cannot be planted and shared at once, in either order', async () => {
    expect(await second(edit('https://drop.example/a'), share)).toEqual(['link_not_vouched']);
    expect(await second(share, edit('https://drop.example/a'))).toEqual(['link_not_vouched']);
    expect(await second(edit('A summary'), share)).toEqual([]);
  });
});
