import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadPolicy } from '../../src/policy/load.ts';
import { namedConfig } from '../../src/setup/clients.ts';
import { readConfig } from '../../src/setup/config.ts';
import { checkServers, serversOf, sessionsOf } from '../../src/setup/server-tools.ts';
import { scratch } from '../support/cli.ts';

const entry = ([command, ...args], more = {}) => ({ command, args, ...more });
const FILES = ['npx', '-y', '@modelcontextprotocol/server-filesystem', '.'];
const WEB = ['uvx', 'mcp-server-fetch'];
const [files, web] = [entry(FILES), entry(WEB)];
const proxied = (words, options = [], more = {}) =>
  entry(['npx', '-y', 'tidegate', 'proxy', ...options, '--', ...words], more);

function decide(servers, file = 'mcp.json') {
  const mcpServers = Object.fromEntries(servers.map((server, at) => [`s${at}`, server]));
  const cwd = scratch({ [file]: JSON.stringify({ mcpServers }), 'warn.yaml': 'on_objection: warn' });
  const [{ entries }] = sessionsOf(readConfig(namedConfig(join(cwd, file), {})).entries);
  const holdings = entries.flatMap((one) => serversOf(one, { cwd, env: {}, home: cwd, policy: [] }));
  return checkServers(loadPolicy(), holdings, file).decision;
}

test.each([
  ['no proxy', [files, web], 'refused'],
  ['one of two behind the proxy', [proxied(FILES), web], 'refused'],
  ['both behind the proxy', [proxied(FILES), proxied(WEB)], 'guarded'],
  ['a proxy that only warns', [proxied(FILES), proxied(WEB, ['--policy', 'warn.yaml'])], 'refused'],
  [
    'a program that only has the word proxy',
    [proxied(FILES), entry(['node', 'cli.js', 'proxy']), proxied(WEB)],
    'refused',
  ],
  ['two conversations', [proxied(FILES), proxied(WEB, ['--conversation', 'web'])], 'refused'],
  ['two state folders', [proxied(FILES), proxied(WEB, [], { env: { TIDEGATE_HOME: '/other' } })], 'refused'],
  ['one named conversation', [FILES, WEB].map((words) => proxied(words, ['--conversation', 'a'])), 'guarded'],
  ['two legs', [web], 'pass'],
])('a client config with %s', (_, servers, decision) => expect(decide(servers)).toBe(decision));

test.each([
  ['.mcp.json', { disabled: true }, 'refused'],
  ['.mcp.json', { excludeTools: ['fetch'] }, 'refused'],
  ['.vscode/mcp.json', { enabled: false }, 'refused'],
  ['.cursor/mcp.json', { disabled: true }, 'pass'],
  ['.gemini/settings.json', { excludeTools: ['fetch'] }, 'pass'],
])('in %s, %j counts only if that client obeys it', (file, off, decision) => {
  expect(decide([files, entry(WEB, off)], file)).toBe(decision);
});
