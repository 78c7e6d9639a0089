import { expect, test } from 'vitest';
import { loadPolicy } from '../../src/policy/load.ts';
import { checkSpawn } from '../../src/spawn/check.ts';
import { replaySpawn } from '../../src/spawn/replay.ts';
import { covers, toolsIn } from '../../src/spawn/roles.ts';
import { inScope, narrow } from '../../src/spawn/scope.ts';

const policy = loadPolicy({
  policy: {
    servers: [{ name: 'wiki', capabilities: ['untrusted_input'] }],
    tools: [
      { name: 'read', server: 'mail', capabilities: ['private_data'] },
      { name: 'send', server: 'mail', capabilities: ['external_comm'] },
      { name: 'read', server: 'news', capabilities: ['untrusted_input'] },
      { name: 'any', server: 'mail', capabilities: [], dispatch: { tool: 'tool', args: 'args' } },
    ],
  },
});

test.each([
  ['read', 'mail', true],
  ['read', 'news', false],
  ['read', undefined, true],
  ['send', 'mail', true],
  ['send', 'wiki', false],
  ['send', undefined, false],
])('%s on %s is in scope: %s', (tool, server, holds) => {
  expect(inScope({ servers: ['mail', 'wiki'], tools: ['read', 'mail.send'] }, tool, server)).toBe(holds);
});

test('a child keeps what both list, and inherits a set that it leaves out', () => {
  const parent = { servers: ['mail'], tools: ['a', 'b'] };
  expect(narrow(parent, { tools: ['b', 'c', 'b'] })).toEqual({ servers: ['mail'], tools: ['b'] });
});

test('a scope of servers stands for their rows, and for any tool where the list is not known', () => {
  const names = (...servers) => toolsIn(policy, { servers, tools: 'all' }).toSorted();
  expect(names('mail', 'wiki', 'other')).toEqual(['mail.any', 'mail.read', 'mail.send', 'other.*', 'wiki.*']);
  expect(names('git')).toEqual(['git.commit', 'git.push', 'git.read']);
  const all = toolsIn(policy, { servers: 'all', tools: 'all' });
  expect(['news.read', 'wiki.*', 'adapter.claude'].map((name) => all.includes(name))).toEqual([true, true, false]);
});

test('a bare name is covered only if it is on every server that has it', () => {
  const isCovered = (...servers) => covers(policy, { servers, tools: ['read'] }, 'read');
  expect([isCovered('mail'), isCovered('mail', 'news')]).toEqual([false, true]);
});

test("a dispatching tool brings the legs of its server's tools", () => {
  expect(checkSpawn(policy, { tools: ['mail.any', 'news.read'], guarded: false }).decision).toBe('refused');
});

test.each([
  [['mail.read', 'mail.send'], false, 'ok'],
  [['mail.read', 'mail.send', 'news.read'], false, 'violation'],
  [['mail.read', 'mail.send', 'news.read'], true, 'guarded'],
  [['mystery'], false, 'violation'],
])('a replay of %j, guarded: %s, is %s', (tools, guarded, status) => {
  expect(replaySpawn(policy, { chain: tools.map((name) => ({ name })), guarded }).status).toBe(status);
});
