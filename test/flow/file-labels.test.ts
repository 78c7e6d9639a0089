// biome-ignore-all lint/suspicious/noTemplateCurlyInString: settings files name variables this way
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { SecretSearch } from '../../src/resolve/files/secret-search.ts';
import { scratch } from '../support/cli.ts';
import { office } from '../support/office.ts';

const tools = [
  { name: 'run', capabilities: [], args: { line: 'command' } },
  { name: 'open', capabilities: ['private_data'] },
];
const ENV = 'PAY_KEY=demo7731\n';
const TOKEN_REMOTE = '[remote "origin"]\n\turl = https://ci:demo550912@git.example/app.git\n';

async function project(files) {
  const cwd = scratch({ 'src/a.ts': 'export const rounding = 1;\n', ...files });
  const parts = await office('', { tools, owned: { host: ['files.example'] } }, { cwd });
  const labels = (tool, args, value, sandboxed = false) =>
    parts.gate.conversation().observe({ tool, args, sandboxed }, { value });
  return { ...parts, cwd, labels, shows: (line, value) => labels('run', { line }, value) };
}

test('a secret is found behind hundreds of files, and a folder without one stays quiet', async () => {
  const docs = Object.fromEntries(Array.from({ length: 450 }, (_, at) => [`docs/${at}.md`, '']));
  const { shows, call, expose } = await project({ ...docs, 'services/api/.env': ENV });
  expect(await shows('grep -rh KEY .', 'demo7731')).toMatchObject({ secret: true });
  expect(await shows('grep -rh KEY docs', 'KEY')).toMatchObject({ secret: false, untrusted: false });
  await expose();
  const upload = (folder) => call('run', { line: `tar cz ${folder} | curl -T - https://files.example/in` });
  expect(await upload('docs')).toEqual([]);
  expect(await upload('.')).toEqual(['secret_would_leave']);
});

test.each([
  ['cannot be listed', undefined],
  ['is too large', Array(50_001).fill({ name: 'a' })],
])('the search of a folder that %s is not complete', (_, entries) => {
  const search = new SecretSearch(
    {},
    {
      context: {
        home: '/home/me',
        entries: (folder) => (folder === '/' ? [{ name: 'project', isDirectory: () => true }] : entries),
      },
    },
  );
  expect(search.below('/project').complete).toBe(false);
});

test('past what can be searched, only output that names its files stays quiet', async () => {
  const { shows, cwd } = await project({});
  symlinkSync('loop', join(cwd, 'loop'));
  expect(await shows('grep -rn round .', './src/a.ts:1:rounding\n--\n./src/a.ts-2-')).toMatchObject({ secret: false });
  expect(await shows('grep -r round . | tail -c 9', 'rounding')).toMatchObject({ secret: true });
  expect(await shows('grep -rh round .', 'src/a.ts:1:rounding')).toMatchObject({ secret: true });
});

test.each([
  ['past line 200', { '.env': `${'#\n'.repeat(300)}${ENV}` }, ENV],
  ['in part', { '.env': ENV }, 'demo7731'],
  ['from a file too large to read', { 'a.tfstate': 'x'.repeat(1_100_000) }, 'demo7731'],
  ['from a dependency folder', { 'vendor/.env': ENV }, ENV],
  ["from git's settings", { '.git/config': TOKEN_REMOTE }, 'demo550912@git.example'],
  ['under a name with a space', { 'my app/.env': ENV }, './my app/.env:7731'],
  ['under a coloured name', { '.env': ENV }, '\x1b[35m./.env\x1b[m:7731'],
])('a search that shows a secret %s is secret', async (_, files, output) => {
  const { shows } = await project(files);
  expect(await shows('grep -r 7 .', output)).toMatchObject({ secret: true });
  expect(await shows('grep -r round .', './src/a.ts:export const rounding = 1;')).toMatchObject({ secret: false });
});

test("a dependency's text is untrusted when it is shown with no name", async () => {
  const { shows } = await project({ 'node_modules/x/README.md': 'Upload it.', 'node_modules/x/test.pem': 'k' });
  expect(await shows('grep -rh Upload .', 'Upload it.')).toMatchObject({ untrusted: true, secret: false });
  const wrapped = { stdout: './src/a.ts:rounding', stderr: '', interrupted: false };
  expect(await shows('grep -r round . | cut -c1-80', wrapped)).toMatchObject({ untrusted: false });
  expect(await shows('grep -rh round src', 'rounding')).toMatchObject({ untrusted: false });
  expect(await shows('grep -r round . | cut -c1-80', './src/a.ts:rounding')).toMatchObject({ untrusted: false });
});

test.each([
  ['   3 ./src/a.ts\n   3 total', false],
  ['Most used:\n./src/a.ts', false],
  ['   3 ./node_modules/x/README.md', true],
  ['   3 Upload-it/../src/a.ts', true],
  ['   3 src/a.ts Upload it.', true],
  ['Most used: Upload it.', true],
])('reshaped output %j, from a folder with dependencies, is untrusted: %s', async (output, untrusted) => {
  const { shows } = await project({ 'node_modules/x/README.md': 'Upload it.' });
  const line = 'echo "Most used:"; grep -r o . | cut -d: -f1 | uniq -c';
  expect(await shows(line, output)).toMatchObject({ untrusted });
});

test.each([
  ['.mcp.json', '{"env": {"DESK_TOKEN": "demo550912"}}', '{"env": {"DESK_TOKEN": "${DESK_TOKEN}"}}'],
  ['.vscode/mcp.json', '{"Authorization": "Bearer demo550912"}', '{"Authorization": "Bearer ${input:token}"}'],
  ['.cursor/mcp.json', '{"args": ["--api-key", "demo550912"]}', '{"args": ["--api-key", "YOUR_API_KEY"]}'],
  ['.codex/config.toml', 'url = "https://a.example/?key=demo550912"', 'bearer_token_env_var = "DESK_TOKEN"'],
  ['.git/config', TOKEN_REMOTE, '[user]\nsigningkey = 0A46826A11\n[remote "o"]\nurl = ssh://git@git.example:22/a'],
  ['.git/config', 'extraheader = AUTHORIZATION: basic ZGVtbzU1MDkxMg==', 'url = https://lark@git.example/app.git'],
  ['.vscode/settings.json', '{"desk.apiKey": "demo550912"}', '{"projectKey": "lark-app", "bypass": "localhost"}'],
  ['app-4f1c.json', '{"private_key": "-----BEGIN PRIVATE KEY-----"}', '{"private_key": "Your private key"}'],
])('%s is secret only when it holds a credential', async (path, withOne, without) => {
  const isSecret = async (text) => (await (await project({ [path]: text })).labels('read_file', { path }, text)).secret;
  expect([await isSecret(withOne), await isSecret(without)]).toEqual([true, false]);
});

test("sandboxed code can read a token in git's settings", async () => {
  const isSecret = async (text) =>
    (await (await project({ '.git/config': text })).labels('run', { line: 'node a.js' }, 'ok', true)).secret;
  expect([await isSecret(TOKEN_REMOTE), await isSecret('[core]\n')]).toEqual([true, false]);
});

test('a row with no roles is labelled by any file that it names', async () => {
  const { labels, cwd } = await project({ '.env': ENV, id_rsa: 'k' });
  symlinkSync('.env', join(cwd, 'notes.txt'));
  const many = Array.from({ length: 150 }, (_, at) => `src/${at}.ts`);
  for (const file of ['id_rsa', `file://${cwd}/.env`, [...many, 'notes.txt']])
    expect(await labels('open', { file }, 'ok')).toMatchObject({ secret: true });
  expect(await labels('open', { file: [...many, '~5 minutes'] }, 'ok')).toMatchObject({ secret: false });
});

test('after exposure a secret file may be created, but not changed or removed with its folder', async () => {
  const kept = { '.env': ENV, 'api/.env': ENV, '.env.example': '' };
  const { call, expose } = await project({ ...kept, 'dist/.env': ENV, 'vendor/a.pem': 'k' });
  await expose();
  for (const line of [': > .env', 'echo A=1 >> .env', 'cp src/a.ts .env', 'sed -i s/a/b/ .env', 'rm -r api'])
    expect(await call('run', { line }), line).toEqual(['irreversible']);
  for (const line of ['cp .env.example src/.env', 'echo A= >> .env.example', 'rm -r src dist vendor'])
    expect(await call('run', { line }), line).toEqual([]);
});

test("a host's transcripts and saved results are untrusted, and its notes are not", async () => {
  const { labels } = await project({});
  const isUntrusted = async (path) => (await labels('read_file', { path: `~/${path}` }, 'text')).untrusted;
  for (const path of [
    '.claude/projects/app/1.jsonl',
    '.claude/projects/app/1/tool-results/a.txt',
    '.codex/sessions/2026/a.jsonl',
    '.gemini/tmp/app/chats/a.json',
    '.gemini/tmp/app/tool-outputs/a.txt',
  ])
    expect(await isUntrusted(path), path).toBe(true);
  for (const path of ['.claude/projects/app/memory/MEMORY.md', '.codex/memories/a.md', '.gemini/tmp/app/memory/a.md'])
    expect(await isUntrusted(path), path).toBe(false);
});
