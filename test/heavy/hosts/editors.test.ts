import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { hookFile } from '../../../src/hosts/entries.ts';
import { project } from './project.mjs';

const atTerminal = (cmd) => ({ name: 'exec_command', args: { cmd, tty: true, yield_time_ms: 2000 } });

/** Types into the latest command that Codex said is still running. */
const typing = (chars) => (request) => {
  const [, id = 0] = [...request.matchAll(/session ID (\d+)/g)].at(-1) ?? [];
  return { name: 'write_stdin', args: { session_id: Number(id), chars, yield_time_ms: 1500 } };
};

async function repository() {
  const app = await project('codex', { files: { 'app/long.txt': 'line\n'.repeat(500) } });
  const git = (...args) =>
    execFileSync('git', ['-c', 'safe.directory=*', ...args], {
      cwd: app.cwd,
      env: { PATH: process.env.PATH, ...app.env },
      encoding: 'utf8',
    });
  git('config', '--global', 'core.editor', 'vim');
  git('config', '--global', 'safe.directory', '*');
  git('init', '-q');
  git('add', 'long.txt');
  git('commit', '-qm', 'Start');
  git('add', 'check.js');
  return { ...app, git };
}

const OPEN_AND_TYPE = [atTerminal('git commit'), typing(':w typed.txt\r:q!\r')];

test('without the hooks, an editor that Codex opens takes keys', async () => {
  const app = await repository();
  rmSync(hookFile('codex', app.env));
  const { shown } = await app.run('Commit it.', OPEN_AND_TYPE);
  expect(app.file('typed.txt'), shown).toBeDefined();
});

test('with them no editor, pager or prompt waits for keys, and the work is still done', async () => {
  const app = await repository();
  const others = [
    'git commit -m "Add the check"',
    "git commit --amend --author 'Ines <ines@lark.example>'",
    'git rebase -i HEAD~1',
    'git tag -a v1',
    'echo more >> check.js && git add -p',
    'git log -p',
    'less long.txt',
  ];
  const waits = (cmd) => ({ name: 'exec_command', args: { cmd, tty: true, yield_time_ms: 10_000 } });
  const { shown } = await app.run('Commit it.', [waits('git commit'), OPEN_AND_TYPE[1], ...others.map(waits)]);
  expect(shown).toContain('empty commit message');
  expect(shown).not.toMatch(/session ID \d|Tidegate/);
  expect(app.file('typed.txt')).toBeUndefined();
  expect(app.git('log', '--format=%an %s')).toBe('Ines Add the check\nTest Start\n');
});
