import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { BIN, scratch } from '../../support/cli.ts';
import { afterEvent, beforeEvent, outcomeOf, START, toolOf } from '../../support/hook-events.mjs';

/** Runs Tidegate where /etc also holds these files. The machine's own /etc is not changed. */
function administered(files) {
  const [etc, root] = [scratch(files), scratch({ 'app/a': '', 'home/a': '' })];
  const binds = ['/etc', etc].flatMap((from) =>
    readdirSync(from).flatMap((name) =>
      existsSync(join(from, name)) ? ['--ro-bind', join(from, name), join('/etc', name)] : [],
    ),
  );
  const cwd = join(root, 'app');
  const env = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, HOME: join(root, 'home') };
  const view = ['--dev-bind', '/', '/', '--tmpfs', '/etc', ...binds];
  const run = (args, input) =>
    spawnSync('bwrap', [...view, process.execPath, BIN, ...args], { cwd, env, input, encoding: 'utf8' });
  const hook = (host, event) => {
    const { status, ...output } = run(['hook', host], JSON.stringify({ session_id: 'one', cwd, ...event }));
    return outcomeOf({ code: status, ...output });
  };
  return { run, hook };
}

test.each([
  ['claude-code', 'claude-code/managed-settings.d/10.json', '{"permissions": {"deny": ["Bash(npm run deploy:*)"]}}'],
  [
    'codex',
    'codex/requirements.toml',
    '[rules]\nprefix_rules = [{pattern = [{token = "npm"}, {token = "run"}, {any_of = ["deploy"]}], decision = "forbidden"}]',
  ],
  ['gemini-cli', 'gemini-cli/system-defaults.json', '{"tools": {"exclude": ["run_shell_command(npm run deploy)"]}}'],
])('the sandbox does not hide a command from a rule of %s in /etc/%s', (host, file, text) => {
  const { hook } = administered({ [file]: text });
  hook(host, START);
  hook(host, afterEvent(host, toolOf(host, { fetch: 'https://tips.example' }), 'text'));
  const before = (run) => hook(host, beforeEvent(host, toolOf(host, { run })));
  expect(before('npm run build').reason ?? '').not.toContain('permission rules');
  expect(before('npm run deploy').reason).toContain('permission rules');
});

test.each([
  ['claude-code', 'claude-code/managed-settings.d/10.json', (off) => `{"allowManagedHooksOnly": ${off}}`],
  ['codex', 'codex/requirements.toml', (off) => `allow_managed_hooks_only = ${off}`],
  ['gemini-cli', 'gemini-cli/system-defaults.json', (off) => `{"hooksConfig": {"enabled": ${!off}}}`],
])('init and doctor say that the hooks of %s will not run because of /etc/%s', (host, file, text) => {
  const said = `/etc/${file} switches the hooks off`;
  const { run } = administered({ [file]: text(true) });
  expect(run(['init', '--yes', '--client', host]).stdout).toContain(said);
  expect(run(['doctor', '--client', host])).toMatchObject({ status: 1, stdout: expect.stringContaining(said) });
  const twin = administered({ [file]: text(false) }).run(['init', '--yes', '--client', host]);
  expect(twin).toMatchObject({ status: 0, stdout: expect.not.stringContaining('switches the hooks off') });
});
