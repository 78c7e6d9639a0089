import { expect, test } from 'vitest';
import { decodeText, shorten, visible } from '../../src/base/text.ts';

test('hidden characters are spelt out, and ordinary text is kept', () => {
  expect(visible('é日本\n\x1b[2J\u202e\u{e0041}')).toBe('é日本\\n\\u{1b}[2J\\u{202e}\\u{e0041}');
});

test('shortened text fits its limit', () => {
  expect([shorten('abcd', 4), shorten('abcde', 4)]).toEqual(['abcd', 'abc…']);
});

test('bytes that are not text are refused, not replaced', () => {
  expect(decodeText(Buffer.from('\ufeffé'))).toBe('é');
  expect(() => decodeText(Buffer.from([0x61, 0xe9]))).toThrow(TypeError);
});
