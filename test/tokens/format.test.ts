import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { attenuate, verify } from '../../src/exports/tokens.ts';
import { encodeJson, MAX_LINKS, parseToken } from '../../src/tokens/format.ts';
import { fuzzing } from '../support/fuzz.ts';
import { ALGORITHMS, failure, issuer } from './support.ts';

const CODES = ['malformed_token', 'unknown_token_version', 'invalid_signature'];
const PROOF = 'A'.repeat(43);
const withBody = (json) => `tg1.${Buffer.from(json).toString('base64url')}.${PROOF}`;

describe.each(ALGORITHMS)('%s', (algorithm) => {
  test('a token is short, and fits a header or a variable without quoting', async () => {
    const { capabilities } = await issuer(algorithm);
    expect(await capabilities.issue({ object: 'read_file' })).toMatch(/^tg1\.[\w.-]{200,500}$/);
  });

  test('the longest chain verifies, and cannot grow', async () => {
    const { capabilities } = await issuer(algorithm);
    let token = await capabilities.issue({ object: 'read_file' });
    for (let links = 1; links < MAX_LINKS; links++) token = attenuate(token, {});
    expect((await capabilities.verify(token)).valid).toBe(true);
    expect(() => attenuate(token, {})).toThrow(failure('token_too_deep'));
  });

  test('no change to the text verifies or throws', async () => {
    const { capabilities } = await issuer(algorithm);
    const token = attenuate(await capabilities.issue({ object: 'pay', uses: 2 }), { scope: { n: { atMost: 1 } } });
    const insert = fc.oneof(fc.string({ maxLength: 2 }), fc.string({ unit: 'binary', maxLength: 2 }));
    const refused = fc.asyncProperty(fc.nat(token.length), fc.nat(3), insert, async (at, cut, text) => {
      const changed = token.slice(0, at) + text + token.slice(at + cut);
      fc.pre(changed.replace(/^[\s,]+|[\s,]+$/g, '') !== token);
      expect(CODES).toContain((await capabilities.verify(changed)).reasons[0]);
    });
    await fc.assert(refused, fuzzing(2, 200));
  });

  test('no value in any field verifies or throws', async () => {
    const { capabilities } = await issuer(algorithm);
    const { links, proof } = parseToken(attenuate(await capabilities.issue({ object: 'pay' }), {}));
    const field = fc.constantFrom(...Object.keys(links[0]), 'scope', 'uses', 'caveats', 'next', '__proto__');
    const value = fc.oneof(fc.jsonValue({ maxDepth: 3 }), fc.nat(15), fc.constant({ a: { under: ['/'] } }));
    const reached = new Set();
    const refused = fc.asyncProperty(fc.nat(1), field, value, async (place, name, json) => {
      const body = encodeJson(links.with(place, { ...links[place], [name]: json }));
      fc.pre(body !== encodeJson(links));
      reached.add((await capabilities.verify(['tg1', body, ...proof].join('.'))).reasons[0]);
    });
    await fc.assert(refused, fuzzing(3, 200));
    expect(reached).toEqual(new Set(['malformed_token', 'invalid_signature']));
  });
});

test.each([
  ['nothing', undefined, 'malformed_token'],
  ['an empty text', '', 'malformed_token'],
  ['an object', { links: [] }, 'malformed_token'],
  ['no links', withBody('[]'), 'malformed_token'],
  ['deep nesting', withBody('['.repeat(5000) + ']'.repeat(5000)), 'malformed_token'],
  ['a number that overflows', withBody('[1e999]'), 'malformed_token'],
  ['a broken discharge', 'tgd1.x', 'malformed_token'],
  ['a newer version', 'tg2.abc.def', 'unknown_token_version'],
  ['a megabyte', `tg1.${'A'.repeat(2 ** 20)}`, 'token_too_large'],
  ['seventeen links', withBody(JSON.stringify(Array(17).fill({}))), 'token_too_deep'],
  ['a flood', 'x,'.repeat(40_000), 'too_many_tokens'],
])('%s gets a code', (_name, text, code) => {
  expect(verify(text, [])).toMatchObject({ valid: false, reasons: [code] });
});

test('a repeated key cannot give one token two readings', async () => {
  const { capabilities } = await issuer();
  const [, body, proof] = (await capabilities.issue({ object: 'pay' })).split('.');
  const twice = Buffer.from(body, 'base64url').toString().replace('[{', '[{"object":"wire",');
  const text = `tg1.${Buffer.from(twice).toString('base64url')}.${proof}`;
  expect((await capabilities.verify(text)).reasons).toEqual(['malformed_token']);
});
