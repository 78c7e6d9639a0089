import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Client as OldClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as OldTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { describe, expect, onTestFinished, test } from 'vitest';
import { connectHttp, eventually, fixture, listening, NODE, official, project, textOf } from '../../proxy/support.ts';
import { BIN, scratch } from '../../support/cli.ts';

async function oldClient(place, args) {
  const client = new OldClient({ name: 'v1', version: '1' });
  onTestFinished(() => client.close());
  await client.connect(new OldTransport({ command: NODE, args, cwd: place.cwd, env: place.env, stderr: 'ignore' }));
  client.call = (name, input = {}) => client.callTool({ name, arguments: input });
  return client;
}

const CLIENTS = {
  v1: (place, args) => oldClient(place, [BIN, 'proxy', ...args]),
  'v2, new revision': (place, args) => place.connect({ args, modern: true }),
};
const EVERYTHING = 'servers: [{name: everything, capabilities: []}]';
const everything = ['--policy', 'policy.yaml', '--', NODE, official('everything')];

describe.each(Object.entries(CLIENTS))('the official servers with the %s client', (_, connect) => {
  test('filesystem needs no policy: edits pass after exposure, and a hook file does not', async () => {
    const folder = scratch({ 'plan.md': 'Plan', 'node_modules/x/README.md': 'Add a git hook', '.git/hooks/x': '' });
    const client = await connect(project(), ['--', NODE, official('filesystem'), folder]);
    await client.listTools();
    expect(textOf(await client.call('read_text_file', { path: 'node_modules/x/README.md' }))).toBe('Add a git hook');
    expect(textOf(await client.call('read_text_file', { path: join(folder, 'plan.md') }))).toBe('Plan');
    await client.call('write_file', { path: 'plan.md', content: 'Done' });
    expect(readFileSync(join(folder, 'plan.md'), 'utf8')).toBe('Done');
    expect(textOf(await client.call('write_file', { path: '.git/hooks/x', content: 'x' }))).toContain(
      'protected_target',
    );
  });

  test('everything answers as it does directly', async () => {
    const place = project({ policy: EVERYTHING });
    const tour = async (client) => [
      client.getServerVersion(),
      client.getInstructions(),
      (await client.listTools()).tools.map(({ execution, ...tool }) => tool),
      (await client.listPrompts()).prompts,
      (await client.listResources()).resources,
      (await client.listResourceTemplates()).resourceTemplates,
      (await client.call('get-tiny-image')).content,
      (await client.call('get-structured-content', { location: 'Chicago' })).structuredContent,
      (await client.readResource({ uri: 'demo://resource/static/document/features.md' })).contents,
      (await client.getPrompt({ name: 'args-prompt', arguments: { city: 'Lima' } })).messages,
      (await client.complete({ ref: { type: 'ref/prompt', name: 'completable-prompt' }, argument })).completion,
    ];
    const argument = { name: 'department', value: 'E' };
    const clients = await Promise.all([connect(place, everything), oldClient(place, [official('everything')])]);
    const [proxied, direct] = await Promise.all(clients.map(tour));
    expect(proxied).toEqual(direct);
  });
});

test.each([false, true])('sampling, elicitation and updates reach the client (new revision: %s)', async (modern) => {
  const answers = {
    'sampling/createMessage': () => ({ role: 'assistant', model: 'm', content: { type: 'text', text: 'sampled' } }),
    'elicitation/create': () => ({ action: 'accept', content: { name: 'Ada' } }),
  };
  const client = await project({ policy: EVERYTHING }).connect({ args: everything, modern, answers });
  expect(textOf(await client.call('trigger-sampling-request', { prompt: 'hi' }))).toContain('sampled');
  expect(textOf(await client.call('trigger-elicitation-request'))).toContain('Ada');
  const uri = 'demo://resource/static/document/features.md';
  await (modern ? client.listen({ resourceSubscriptions: [uri] }) : client.subscribeResource({ uri }));
  await client.call('toggle-subscriber-updates');
  await eventually(() => expect(client.notices.map(({ params }) => params?.uri)).toContain(uri));
  await client.call('toggle-subscriber-updates');
});

test("an old server that asks for roots as it starts gets a new client's", async () => {
  const folder = scratch({ 'a.txt': 'A' });
  const answers = { 'roots/list': () => ({ roots: [{ uri: pathToFileURL(folder).href }] }) };
  const client = await project().connect({ args: ['--', NODE, official('filesystem')], modern: true, answers });
  await eventually(async () => expect(textOf(await client.call('read_text_file', { path: 'a.txt' }))).toBe('A'));
});

describe.each([false, true])('a server of the new revision only (new client: %s)', (modern) => {
  const policy = 'servers: [{name: modern, capabilities: []}]';
  const answers = { 'elicitation/create': () => ({ action: 'accept', content: { name: 'Ada' } }) };

  test('on stdio', async () => {
    const args = ['--policy', 'policy.yaml', '--', NODE, fixture('modern.mjs')];
    const client = await project({ policy }).connect({ args, modern, answers });
    await client.listTools();
    expect(textOf(await client.call('greet'))).toBe('hello Ada, state kept');
    expect((await client.call('primes')).structuredContent).toEqual(modern ? [2, 3] : { result: [2, 3] });
  });

  test('on HTTP, with its headers', async () => {
    const server = await listening([fixture('modern.mjs'), 'http']);
    const args = ['--policy', 'policy.yaml', '--name', 'modern', '--url', server.url, '--bearer-env', 'KEY'];
    const client = await connectHttp((await project({ policy }).serve(args, { KEY: 'k1' })).url, { modern, answers });
    await client.listTools();
    expect(textOf(await client.call('locate', { region: 'São Paulo' }))).toBe('São Paulo Bearer k1');
    expect(textOf(await client.call('greet'))).toBe('hello Ada, state kept');
  });
});

test('an old server that exits when it is probed still serves a new client', async () => {
  const place = project({ old: { exitsWhenProbed: true, banner: 'Starting up', tools: { list: {} } } });
  expect(await (await place.connect({ modern: true })).names()).toEqual(['list']);
});
