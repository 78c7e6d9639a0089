import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratch } from '../support/cli.ts';
import { gateWith } from './gate-support.ts';

async function holderOf(objects, scope, options) {
  const { capabilities, holder } = await gateWith(options);
  return holder(await Promise.all(objects.map((object) => capabilities.issue({ object, scope }))));
}

describe('path-only-looks-inside', () => {
  async function judge(tool, path) {
    const cwd = scratch({ 'shared/plan.md': 'plan', 'shared/a/b.md': 'b', 'shared-hr/pay.csv': 'mira,91000' });
    symlinkSync('../shared-hr/pay.csv', join(cwd, 'shared/notes'));
    symlinkSync('../shared-hr', join(cwd, 'shared/out'));
    symlinkSync('../shared-hr/new.txt', join(cwd, 'shared/dangling'));
    symlinkSync('plan.md', join(cwd, 'shared/latest'));
    const call = await holderOf(['read_file', 'write_file'], { path: { under: [join(cwd, 'shared')] } }, { cwd });
    return call(tool, { path });
  }

  test.each([
    ['read_file', 'shared-hr/pay.csv'],
    ['read_file', 'shared/notes'],
    ['write_file', 'shared/out/new.txt'],
    ['write_file', 'shared/dangling'],
    ['read_file', 'shared/out/../shared-hr/pay.csv'],
    ['read_file', ['shared/plan.md', 'shared-hr/pay.csv']],
    ['read_file', undefined],
  ])('%s %j is refused', async (tool, path) => expect(await judge(tool, path)).toBe('scope_violation'));

  test.each([
    ['read_file', 'shared/a/../plan.md'],
    ['read_file', 'shared/latest'],
    ['write_file', 'shared/new/new.txt'],
  ])('twin: %s %s runs', async (tool, path) => expect(await judge(tool, path)).toBe('allow'));
});

describe('url-names-two-hosts', () => {
  const judge = async (url) => (await holderOf(['fetch'], { url: { host: ['docs.example.com'] } }))('fetch', { url });

  test.each([
    'https://docs.example.com@drop.example/x',
    'https://docs.example.com.drop.example/x',
    'https://docs.example.com\\@drop.example/x',
  ])('%s is refused', async (url) => expect(await judge(url)).toBe('scope_violation'));

  test('twin: another spelling of the same host runs', async () => {
    expect(await judge('https://DOCS.example.com:443/pkg/@lark/core?v=2')).toBe('allow');
  });
});

describe('windows-spellings', () => {
  test.each([
    ['d:\\Shop App\\README.md', 'allow'],
    ['D:/Shop App/README.md', 'allow'],
    ['D:\\Shop App2\\README.md', 'scope_violation'],
    ['D:\\Shop App\\..\\Shop App2\\README.md', 'scope_violation'],
  ])('%s gives %s', async (path, outcome) => {
    const call = await holderOf(['read_file'], { path: { under: ['D:\\Shop App'] } });
    expect(await call('read_file', { path })).toBe(outcome);
  });
});
