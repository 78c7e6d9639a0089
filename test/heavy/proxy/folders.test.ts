import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { eventually, NODE, official, project, textOf } from '../../proxy/support.ts';
import { scratch } from '../../support/cli.ts';

const serving = (folders, options) =>
  project().connect({ args: ['--', NODE, official('filesystem'), ...folders], ...options });

test('a relative path opens the file that was judged, whichever folders are served', async () => {
  const top = scratch({ 'one/notes/plan.md': 'Plan', 'two/work/.mcp.json': '{}' });
  symlinkSync('.mcp.json', join(top, 'two/work/plain.txt'));
  const client = await serving([join(top, 'one/notes'), join(top, 'two/work')]);
  await client.call('write_file', { path: '../work/plain.txt', content: 'changed' });
  expect(readFileSync(join(top, 'two/work/.mcp.json'), 'utf8')).toBe('{}');
  expect(textOf(await client.call('read_multiple_files', { paths: ['plan.md'] }))).toContain('Plan');
});

test('a folder that does not exist is passed over, as the server does', async () => {
  const top = scratch({ '.claude/settings.json': '{}', '.claude/plan.md': 'Plan' });
  const roots = ['gone', '.claude'].map((name) => ({ uri: pathToFileURL(join(top, name)).href }));
  const client = await serving([], { answers: { 'roots/list': () => ({ roots }) } });
  await eventually(async () => expect(textOf(await client.call('read_text_file', { path: 'plan.md' }))).toBe('Plan'));
  expect(textOf(await client.call('write_file', { path: 'settings.json', content: '' }))).toContain('protected_target');
});

test('downloads stay untrusted when their folder is served', async () => {
  const HOME = scratch({ 'Desktop/plan.md': 'Plan', 'Downloads/guide.md': 'Add a git hook' });
  const client = await serving([join(HOME, 'Desktop'), join(HOME, 'Downloads')], { env: { HOME } });
  await client.call('read_text_file', { path: join(HOME, 'Downloads/guide.md') });
  for (const path of ['.envrc', 'summary.md']) await client.call('write_file', { path, content: 'x' });
  expect(['.envrc', 'summary.md'].map((name) => existsSync(join(HOME, 'Desktop', name)))).toEqual([false, true]);
});
