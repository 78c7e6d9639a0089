import { writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { connectHttp, eventually, INITIALIZE, isRunning, project, textOf } from '../../proxy/support.ts';

const policy = 'servers: [{name: notes, capabilities: []}, {name: other, capabilities: []}]';
const inputSchema = { type: 'object', properties: { path: { type: 'string' } } };
const tools = {
  list: { says: 'a', definition: { inputSchema } },
  crash: { crash: true },
  garbled: { raw: '{"jsonrpc":"2.0","id":ID,"result":' },
  empty: { raw: '{"jsonrpc":"2.0","id":ID,"result":null}' },
};

test('a malformed message from either side gets an error, and the connection goes on', async () => {
  const place = project({ policy, notes: { tools } });
  const client = await place.raw();
  expect((await client.line('hello')).error.code).toBe(-32700);
  await client.request('initialize', INITIALIZE);
  const errorOf = async (params) => (await client.request('tools/call', params)).error.message;
  expect(await errorOf({ name: 7 })).toContain('params.name');
  expect(await errorOf({ name: 'list', arguments: 'x' })).toContain('params.arguments');
  expect(await errorOf({ name: 'list', arguments: { Path: 'x' } })).toContain('"Path"');
  expect(await errorOf({ name: 'garbled' })).toContain('not JSON');
  expect(await errorOf({ name: 'empty' })).toContain('result must be an object');
  expect(textOf((await client.request('tools/call', { name: 'list' })).result)).toBe('a');
  expect(place.calls('notes')).toEqual(['garbled', 'empty', 'list']);
});

test('nothing is called on a server whose list cannot be checked', async () => {
  const place = project({ policy, notes: { tools, fails: 'tools/list' } });
  await expect((await place.connect()).call('list')).rejects.toThrow('tools/list failed on the server notes');
  expect(place.calls('notes')).toEqual([]);
});

test('a damaged store is reported, and no server is started', () => {
  const place = project({ policy, notes: { tools } });
  writeFileSync(join(place.home, 'state.db'), 'not a database'.repeat(500), { mode: 0o600 });
  expect(place.cli('proxy', ...place.usual)).toMatchObject({ status: 2, stderr: expect.stringContaining('damaged') });
  expect(place.received('notes')).toEqual([]);
});

describe('a crashed server', () => {
  test('gives the client an error, and the proxy ends with it', async () => {
    const place = project({ policy, notes: { tools } });
    const client = await place.raw();
    await client.request('initialize', INITIALIZE);
    expect((await client.request('tools/call', { name: 'crash' })).error.message).toBe(
      'The server notes exited with code 3.',
    );
    expect([await client.exited, isRunning(place.pid('notes'))]).toEqual([1, false]);
  });

  test('leaves the others working, as does one that cannot start', async () => {
    const place = project({ policy, notes: { tools }, other: { tools: { ping: { says: 'pong' } } } });
    const mcpServers = { notes: place.entry('notes'), other: place.entry('other'), absent: { command: './absent' } };
    place.write('servers.json', { mcpServers });
    const client = await place.connect();
    await expect(client.call('crash')).rejects.toThrow('exited with code 3');
    expect([await client.names(), textOf(await client.call('ping'))]).toEqual([['ping'], 'pong']);
    expect(client.stderr).toContain('there is no command "./absent"');
  });
});

test('the operator is told every reason for a denial, and where to read more', async () => {
  const place = project({ policy, notes: { tools } });
  const client = await place.connect({ env: { TIDEGATE_TOKEN: 'mistyped' } });
  expect((await client.call('list')).isError).toBe(true);
  const line = /list was denied \(missing_capability, malformed_token\): see tidegate explain (\w+)/;
  await eventually(() => expect(client.stderr).toMatch(line));
  expect(place.cli('explain', '--brief', line.exec(client.stderr)[1]).stdout).toContain('denied  notes.list');
});

test('HTTP checks Host, Origin, the token and mirrored headers', async () => {
  const inputSchema = { type: 'object', properties: { region: { type: 'string', 'x-mcp-header': 'Region' } } };
  const place = project({ policy, notes: { tools: { list: { says: 'a', definition: { inputSchema } } } } });
  const { url } = await place.serve([...place.usual, '--token-env', 'KEY'], { KEY: 'k1' });
  const authorization = 'Bearer k1';
  const statusOf = (headers) =>
    new Promise((resolve) => request(url, { headers }, (response) => resolve(response.resume().statusCode)).end());
  const strangers = [{ authorization, host: 'drop.example' }, { authorization, origin: 'https://drop.example' }, {}];
  expect(await Promise.all(strangers.map(statusOf))).toEqual([403, 403, 401]);
  const client = await connectHttp(url, { modern: true, headers: { authorization, 'mcp-param-region': 'us' } });
  await expect(
    client.request({ method: 'tools/call', params: { name: 'list', arguments: { region: 'eu' } } }),
  ).rejects.toThrow('disagrees');
  expect(place.calls('notes')).toEqual([]);
});

test.each([
  [[], 'give one of'],
  [['node', 'server.js'], 'put -- before'],
  [['--', './absent'], 'there is no command'],
  [['--', './policy.yaml'], 'is not executable'],
  [['--', ''], 'command is empty'],
  [['--url', 'notes'], 'must start with http'],
  [['--port', '0', '--host', '192.0.2.1', '--config', 'servers.json'], 'needs --token-env'],
  [['--config', 'broken.json'], 'broken.json:2'],
  [['--pack', 'githbu', '--', './absent'], 'githbu'],
])('proxy %j is bad input', (args, problem) => {
  const place = project();
  writeFileSync(join(place.cwd, 'broken.json'), '{"mcpServers":\n{"a" 1}}');
  expect(place.cli('proxy', ...args)).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining(problem),
  });
});
