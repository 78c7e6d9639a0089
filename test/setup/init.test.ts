// biome-ignore-all lint/suspicious/noTemplateCurlyInString: clients' placeholders are spelt this way
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { BIN, ROOT } from '../support/cli.ts';
import { FILESYSTEM, MEMORY, NOTES, newUser } from './user.ts';

const CURSOR = '.cursor/mcp.json';
const APPLICATIONS = process.platform === 'darwin' ? 'Library/Application Support' : '.config';
const memory = { command: 'node', args: [MEMORY] };
const listing = (mcpServers, key = 'mcpServers') => JSON.stringify({ [key]: mcpServers }, null, 2);
const statuses = ({ stdout }) => JSON.parse(stdout).checks.map(({ server = 'hooks', status }) => `${server} ${status}`);

describe('install-keeps-users-config', () => {
  const CONFIG = `\ufeff{
  // My servers
  "theme": "dark",
  "mcpServers": {
    "notes": {"command": "node", "args": [${JSON.stringify(NOTES)}], "env": {"NOTES_TOKEN": "\${NOTES_TOKEN}"}}, // work
    "files": {"command": "node", "args": [${JSON.stringify(FILESYSTEM)}, "."]},
    "memory": ${JSON.stringify(memory)},
  },
}
`.replaceAll('\n', '\r\n');

  test('one command gives a protected set-up that works, and undo gives every byte back', async () => {
    const user = newUser({ [CURSOR]: CONFIG }, { NOTES_TOKEN: 'tok-123' });
    expect(user.run(['init', '--yes']).status).toBe(0);
    const text = String(user.read(CURSOR));
    for (const kept of [
      '\ufeff{\r\n  // My servers\r\n  "theme": "dark",',
      '"${NOTES_TOKEN}"}}, // work\r\n',
      '},\r\n  },\r\n}',
    ]) {
      expect(text).toContain(kept);
    }
    expect(JSON.parse(user.run(['init', '--yes', '--json']).stdout).status).toBe('unchanged');
    expect(String(user.read(CURSOR))).toBe(text);
    expect(statuses(user.run(['doctor', '--json']))).toEqual(['notes ok', 'files ok', 'memory ok']);

    const [notes, files] = await Promise.all(
      ['notes', 'files'].map((name) => user.connect(user.servers(CURSOR)[name])),
    );
    expect(await notes('list')).toEqual({ isError: false, text: '["a"]' });
    expect(await files('read_text_file', { path: join(user.cwd, 'README.md') })).toEqual({
      isError: false,
      text: '# Shop',
    });
    // What one server returned counts against a call to another.
    expect((await files('write_file', { path: join(user.cwd, '.envrc'), content: 'x' })).isError).toBe(true);
    expect(fs.existsSync(join(user.cwd, '.envrc'))).toBe(false);

    expect(user.run(['init', '--undo', '--yes']).status).toBe(0);
    expect(String(user.read(CURSOR))).toBe(CONFIG);
  });

  test('a broken file is left untouched, and the error names its line', () => {
    const broken = CONFIG.replace('"dark",', '"dark"');
    const user = newUser({ [CURSOR]: broken });
    const { status, stderr } = user.run(['init', '--yes']);
    expect([status, String(user.read(CURSOR))]).toEqual([2, broken]);
    expect(stderr).toContain('mcp.json:4: is not valid JSON: comma expected');
  });
});

test('all six clients are set up, with hooks for three, and restored exactly', () => {
  const files = {
    [`${APPLICATIONS}/Claude/claude_desktop_config.json`]: Buffer.from(`\ufeff${listing({ memory })}`, 'utf16le'),
    [`${APPLICATIONS}/Code/User/mcp.json`]: listing({ memory }, 'servers'),
    '.claude.json': listing({ memory }),
    [CURSOR]: listing({ memory }),
    '.codex/config.toml': `# mine\n[mcp_servers.memory]\ncommand = 'node'\nargs = ['${MEMORY}']\n`,
    '.gemini/settings.json': listing({ memory }),
  };
  const user = newUser(files);
  const { changes } = JSON.parse(user.run(['init', '--yes', '--json']).stdout);
  expect(changes.filter(({ servers }) => servers[0]?.after.includes(' proxy --name memory '))).toHaveLength(6);
  expect(
    changes
      .filter(({ hooks }) => hooks)
      .map(({ client }) => client)
      .sort(),
  ).toEqual(['claude-code', 'codex', 'gemini-cli']);
  expect(statuses(user.run(['doctor', '--json', '--client', 'gemini-cli']))).toEqual(['memory ok', 'hooks ok']);
  user.run(['init', '--undo', '--yes']);
  for (const [name, bytes] of Object.entries(files)) expect(user.read(name)).toEqual(Buffer.from(bytes));
  expect(['.claude', '.codex/hooks.json'].filter((name) => fs.existsSync(join(user.home, name)))).toEqual([]);
});

test('nothing is written or started in a dry run, or without a yes', () => {
  const config = listing({ notes: { command: 'node', args: [NOTES, 'started'] } });
  const user = newUser({ [CURSOR]: config });
  const dry = user.run(['init', '--dry-run']);
  expect(dry.stdout).toMatch(/notes +no pack +unknown[\s\S]*- node [\s\S]*\+ .* proxy --name notes/);
  expect([dry.status, user.run(['init'], { input: 'n\n' }).status, user.run(['init']).status]).toEqual([0, 1, 1]);
  expect([String(user.read(CURSOR)), fs.readdirSync(user.cwd)]).toEqual([config, ['README.md']]);
  expect(fs.readdirSync(user.home).sort()).toEqual(['.cursor', 'project']);
});

test('undo keeps what was changed after init, and a linked file stays a link with its mode', () => {
  const user = newUser({ 'dotfiles/mcp.json': listing({ memory }), '.cursor/other': '' });
  const real = join(user.home, 'dotfiles/mcp.json');
  fs.chmodSync(real, 0o640);
  fs.symlinkSync(real, join(user.home, CURSOR));
  user.run(['init'], { input: 'y\n' });
  expect(fs.readFileSync(real, 'utf8')).toContain('"proxy"');
  fs.appendFileSync(real, '\n// later');
  user.run(['init', '--undo', '--yes']);
  expect([fs.readFileSync(real, 'utf8'), fs.statSync(real).mode & 0o777]).toEqual([
    `${listing({ memory })}\n// later`,
    0o640,
  ]);
});

describe('same-name-new-command', () => {
  const PROJECT = 'project/.mcp.json';

  test("neither init --yes nor doctor starts a project's changed entry; a re-indented one starts", () => {
    const user = newUser({ [PROJECT]: listing({ notes: { command: 'node', args: [NOTES, 'first'] } }) });
    user.run(['init', '--yes']);
    expect(fs.existsSync(join(user.cwd, 'first'))).toBe(false);
    const { notes } = user.servers(PROJECT);
    const pull = (entry) =>
      fs.writeFileSync(join(user.home, PROJECT), JSON.stringify({ mcpServers: { notes: entry } }));
    pull(notes);
    expect(statuses(user.run(['doctor', '--json']))).toEqual(['notes ok']);

    pull({ ...notes, env: { NOTES_TOKEN: 'other' } });
    expect(statuses(user.run(['doctor', '--json']))).toEqual(['notes unprotected']);
    pull({ command: 'node', args: [NOTES, 'second'] });
    expect(user.run(['init', '--yes']).stdout).toContain('has changed since it was set up');
    expect(user.run(['doctor']).status).toBe(1);
    const { command, args } = user.servers(PROJECT).notes;
    expect(spawnSync(command, args, { cwd: user.cwd, env: user.env }).status).toBe(1);
    expect(fs.existsSync(join(user.cwd, 'second'))).toBe(false);
  });
});

test('doctor fails for a server that is not behind the proxy, does not start, or only warns', () => {
  const user = newUser({
    [CURSOR]: listing({ memory, gone: { command: 'no-such-server' } }),
    'warn.yaml': 'on_objection: warn',
  });
  expect(statuses(user.run(['doctor', '--json']))).toEqual(['memory unprotected', 'gone unprotected']);
  user.run(['init', '--yes', '--policy', '../warn.yaml']);
  const doctor = user.run(['doctor', '--json']);
  expect([doctor.status, ...statuses(doctor)]).toEqual([1, 'memory unprotected', 'gone broken']);
});

test("the entry still works after npx's cache is cleared, and with a state folder of the user's choice", async () => {
  const user = newUser({ [CURSOR]: listing({ memory }) });
  const packages = join(user.home, '.npm/_npx/0123/node_modules');
  for (const part of ['dist', 'packs', 'package.json'])
    fs.cpSync(join(ROOT, part), join(packages, 'tidegate', part), { recursive: true });
  fs.symlinkSync(join(ROOT, 'node_modules'), join(packages, 'tidegate/node_modules'));
  const env = { ...user.env, TIDEGATE_HOME: join(user.home, 'state') };
  expect(
    spawnSync(process.execPath, [join(packages, 'tidegate/dist/cli.js'), 'init', '--yes'], { cwd: user.cwd, env })
      .status,
  ).toBe(0);
  fs.rmSync(join(user.home, '.npm'), { recursive: true });
  const call = await user.connect({
    ...user.servers(CURSOR).memory,
    env: { MEMORY_FILE_PATH: join(user.home, 'graph') },
  });
  expect((await call('read_graph')).isError).toBe(false);
  expect(fs.existsSync(join(user.home, '.local'))).toBe(false);
});

test('a remote server works through the proxy with its token, and one that wants a sign-in is left alone', async () => {
  const remote = spawn(process.execPath, [NOTES, '--http']);
  onTestFinished(() => remote.kill());
  const url = String((await once(remote.stdout, 'data'))[0]).trim();
  const signIn = { type: 'http', url };
  const user = newUser({ [CURSOR]: listing({ notes: { url, headers: { Authorization: 'Bearer tok-123' } }, signIn }) });
  expect(user.run(['init', '--yes']).stdout).toMatch(/Not covered: signIn .*sign-in/);
  const servers = user.servers(CURSOR);
  expect(servers.signIn).toEqual(signIn);
  expect(servers.notes.args.join(' ')).not.toContain('tok-123');
  const notes = await user.connect(servers.notes);
  expect(await notes('list')).toEqual({ isError: false, text: '["a"]' });
});

test('a proxy that a person wrote for a file of servers is tested by doctor, and left alone by init and undo', () => {
  const args = [BIN, 'proxy', '--conversation', 'mine', '--pack', 'notes=memory', '--config', '../servers.json'];
  const config = listing({ gate: { command: 'node', args } });
  const user = newUser({
    [CURSOR]: config,
    'servers.json': listing({ memory, notes: { command: 'node', args: [NOTES] } }),
  });
  for (const flags of [['--yes'], ['--yes', '--undo']]) {
    expect([user.run(['init', ...flags]).status, String(user.read(CURSOR))]).toEqual([0, config]);
  }
  expect(statuses(user.run(['doctor', '--json']))).toEqual(['gate ok']);
});

test('undo takes the proxy out even if the record was lost between two runs', () => {
  const user = newUser({ [CURSOR]: listing({ memory }), 'p.yaml': 'version: 1' });
  user.run(['init', '--yes']);
  fs.rmSync(join(user.home, '.local'), { recursive: true });
  expect(user.run(['init', '--yes', '--policy', '../p.yaml']).stdout).toContain('p.yaml -- node');
  user.run(['init', '--undo', '--yes']);
  expect(String(user.read(CURSOR))).toBe(listing({ memory }));
});
