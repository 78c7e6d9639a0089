import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { canonical } from '../../src/values/kind.ts';
import { isUnder, lexicalPath } from '../../src/values/path.ts';
import { parseUrl, resolveLink } from '../../src/values/url.ts';
import { sharedData } from '../support/cli.ts';

const resolve = (path) => lexicalPath(path, '/work', '/home/ana');

test.each([
  ['email', 'Ana.B+x@Corp.Example', 'ana.b+x@corp.example'],
  ['url', 'https://DOCS.example.com:443/pkg/@lark/core?v=2', 'https://docs.example.com/pkg/@lark/core?v=2'],
  ['url', 'www.example.com', 'https://www.example.com/'],
  ['host', 'Docs.Example.COM', 'docs.example.com'],
  ['account', 'gb29 nwbk-6016', 'GB29NWBK6016'],
  ['path', 'a/../plan.md', '/work/plan.md'],
  ['path', '~/.ssh', '/home/ana/.ssh'],
  ['path', 'D:\\Shop App\\README.md', 'd:/shop app/readme.md'],
  ['id:issue', 41, '41'],
])('the %s %j is spelt %j', (kind, value, spelling) => {
  expect(canonical(kind, value, resolve)).toBe(spelling);
});

test.each([
  ['email', 'ana@corp.example, x@drop.example'],
  ['email', 'Ana <x@drop.example>'],
  ['email', 'x%drop.example@corp.example'],
  ['email', 'ana@corp.example\nbcc: x@drop.example'],
  ['email', 'ana@c\u043erp.example'],
  ['email', '\u212aim@corp.example'],
  ['url', 'https://docs.example.com@drop.example/x'],
  ['url', 'https://docs.example.com\\@drop.example/x'],
  ['url', 'https://docs.example.com/hidden-text/../'],
  ['url', 'file:///etc/passwd'],
  ['url', 'http://0x7f.1/'],
  ['host', '2130706433'],
  ['path', '~root/x'],
  ['path', 'file:///etc/passwd'],
  ['path', 'C:\\a\\b.txt:stream'],
  ['path', 'a\0b'],
  ['id:issue', '4\u200b1'],
  ['id:issue', { id: 41 }],
  ['text', ''],
])('the %s %j has no single reading', (kind, value) => {
  expect(canonical(kind, value, resolve)).toBeUndefined();
});

test('a folder holds whole segments only', () => {
  expect(['/shared', '/shared/a', '/shared-hr/a'].map((path) => isUnder(path, '/shared'))).toEqual([true, true, false]);
});

test('a link is resolved against its page', () => {
  expect(resolveLink('../b?x=1', 'https://a.example/docs/v1/').href).toBe('https://a.example/docs/b?x=1');
  expect(resolveLink('javascript:go()', 'https://a.example/')).toBeUndefined();
});

test('a URL that is accepted has the host that the WHATWG vectors give it', (context) => {
  const vectors = JSON.parse(readFileSync(sharedData(context, 'vectors/url/urltestdata.json'), 'utf8'));
  const accepted = vectors.filter(({ input }) => /^https?:\/\//i.test(input ?? '') && parseUrl(input));
  expect(accepted.length).toBeGreaterThan(50);
  expect(accepted.filter(({ input, hostname }) => parseUrl(input).host !== hostname)).toEqual([]);
});
