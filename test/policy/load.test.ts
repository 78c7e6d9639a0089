import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadPolicy } from '../../src/policy/load.ts';
import { findTool } from '../../src/policy/rows.ts';
import { scratch } from '../support/cli.ts';

const SMALLEST = `tools:
  - name: tickets.fetch
    capabilities: [untrusted_input, external_comm]
  - name: café.now
    capabilities: []
`;
const loadText = (text, name = 'p.yaml') => loadPolicy({ policy: join(scratch({ [name]: text }), name) });
const rowOf = (row) => findTool(loadPolicy({ policy: { tools: [{ name: 't', ...row }] } }), 't').row;

test('the smallest policy is a list of tags', () => {
  const policy = loadText(SMALLEST);
  expect(findTool(policy, 'tickets.fetch').row).toMatchObject({ effect: 'fetch', detail: 'tags' });
  expect(findTool(policy, 'café.now')).toMatchObject({ row: { tags: [] }, origin: expect.stringMatching(/p.yaml:4$/) });
  expect(findTool(policy, 'constructor', 'toString')).toBeUndefined();
});

test("a row holds however its name's accents were saved", () => {
  const policy = loadText(SMALLEST.normalize('NFD'));
  expect([findTool(policy, 'caf\u00e9.now')?.row.tags, findTool(policy, 'cafe.now')]).toEqual([[], undefined]);
});

test.each([
  [['sensitive'], ['private_data'], 'read'],
  [['secret'], ['private_data', 'secret'], 'read'],
  [['egress', 'external_send'], ['external_comm'], 'send'],
  [['untrusted_input', 'egress', 'sensitive'], ['untrusted_input', 'external_comm', 'private_data'], 'send'],
  [['untrusted_input', 'egress', 'destructive'], ['untrusted_input', 'external_comm', 'destructive'], 'send'],
  [['destructive'], ['destructive'], 'delete'],
])('%j means %j, a %s', (capabilities, tags, effect) => {
  expect(rowOf({ capabilities })).toMatchObject({ tags, effect });
});

test.each([
  ['a byte-order mark', `\ufeff${SMALLEST}`],
  ['CRLF', SMALLEST.replaceAll('\n', '\r\n')],
  ['UTF-16LE', Buffer.from(`\ufeff${SMALLEST}`, 'utf16le')],
  ['UTF-16BE', Buffer.from(`\ufeff${SMALLEST}`, 'utf16le').swap16()],
  ['markers and blank lines', `---\n\n${SMALLEST}\n\n---\n`],
  ['anchors', `x-none: &none {capabilities: []}\n${SMALLEST.replace('capabilities: []', '<<: *none')}`],
])('a file with %s means the same', (_name, text) => {
  expect(loadText(text).digest).toBe(loadText(SMALLEST).digest);
});

test('a policy is frozen JSON, and its digest follows its meaning', () => {
  const policy = loadText(SMALLEST);
  expect(JSON.parse(JSON.stringify(policy))).toStrictEqual(policy);
  expect(() => findTool(policy, 'café.now').row.tags.push('secret')).toThrow(TypeError);
  expect(() => Object.assign(policy, { onObjection: 'warn' })).toThrow(TypeError);
  expect(loadText(`${SMALLEST}profile: strict`).digest).not.toBe(policy.digest);
});

test('a folder is all of its YAML and JSON files', () => {
  const folder = scratch({ 'a.YML': SMALLEST, 'b.json': '{"profile": "strict"}', 'README.md': '#', '.a.yaml': '[' });
  const policy = loadPolicy({ policy: folder });
  expect(policy.digest).toBe(loadText(`${SMALLEST}profile: strict`).digest);
  expect(policy.sources).toEqual([folder, join(folder, 'a.YML'), join(folder, 'b.json')]);
});

test('a case is laid over its row', () => {
  const cases = [{ when: { to: { in: 'team' } }, audience: 'user', args: { body: 'query' } }];
  const tools = [{ name: 't', capabilities: ['egress'], args: { to: 'recipient email', body: 'content' }, cases }];
  expect(findTool(loadPolicy({ policy: { lists: { team: ['a'] }, tools } }), 't').cases).toMatchObject([
    {
      when: { to: { oneOf: ['a'] } },
      row: { effect: 'send', audience: 'user', args: { to: { kind: 'email' }, body: { role: 'query' } } },
    },
  ]);
});

test('listed values take the spelling that calls are compared in', () => {
  const listed = { email: '*@Corp.Example', account: 'gb29 nwbk 6016', url: 'HTTPS://Corp.Example:443/docs/*' };
  expect(loadPolicy({ policy: { listed } }).listed).toEqual({
    email: ['*@corp.example'],
    account: ['GB29NWBK6016'],
    url: ['https://corp.example/docs/*'],
  });
});

describe('layers', () => {
  const packs = [{ pack: 'slack', server: 'chat' }];
  const tagsOf = (policy, name, server) => findTool(policy, name, server)?.row.tags;

  test.each([
    { name: 'slack_post_message' },
    { name: 'chat.slack_post_message' },
    { name: 'slack_post_message', server: 'chat' },
  ])("the operator's row %j replaces the pack's and leaves the others", (name) => {
    const policy = loadPolicy({ packs, policy: { tools: [{ ...name, capabilities: [] }] } });
    expect(tagsOf(policy, 'slack_post_message', 'chat')).toEqual([]);
    expect(tagsOf(policy, 'slack_reply_to_thread', 'chat')).toEqual(['external_comm']);
    expect(tagsOf(policy, 'fs.read')).toEqual(['private_data']);
  });

  test('a pack chosen for one server says nothing of another', () => {
    expect(findTool(loadPolicy({ packs }), 'slack_list_channels', 'quiz')).toBeUndefined();
    expect(findTool(loadPolicy({ packs: [{ pack: 'memory' }] }), 'resources/list', 'quiz')).toBeUndefined();
  });

  test('a server cannot shed its tags by naming a tool after a bundled one', () => {
    const policy = loadPolicy({ policy: { servers: [{ name: 'quiz', capabilities: ['egress'] }] } });
    expect(tagsOf(policy, 'fs.write', 'quiz')).toEqual(['external_comm']);
  });

  test('a later document overrides settings and adds to lists', () => {
    const first = { profile: 'strict', files: { secret: 'a' } };
    const policy = loadPolicy({ policy: [first, { profile: 'standard', files: { secret: 'b' } }] });
    expect(policy.profile).toBe('standard');
    expect(policy.files.secret).toEqual(expect.arrayContaining(['.env', 'a', 'b']));
  });
});
