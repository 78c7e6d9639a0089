import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { attenuate, discharge, dischargeRequests, inspect, partyOf, verify } from '../../src/exports/tokens.ts';
import { memoryKeys } from '../../src/gate/keys/keys.ts';
import { checkGrant, mintGrant } from '../../src/tokens/grant.ts';
import { attenuateToken } from '../../src/tokens/mint.ts';
import { verifyOffline } from '../../src/tokens/verify.ts';
import { failure, issuer, MINUTE, withLink } from './support.ts';

async function issued(terms = {}) {
  const { capabilities, clock } = await issuer('ed25519');
  const token = await capabilities.issue({ object: 'pay', ...terms });
  return { capabilities, clock, token, publicKeys: capabilities.keys.publicKeys(), expires: inspect(token).expires };
}

test.each([
  ['oneOf', ['a', 'b'], ['b'], ['b', 'c']],
  ['under', ['/srv/a', '/srv/b'], ['/srv/b/c'], ['/srv/b', '/srv/c']],
  ['host', ['a.example', '*.b.example'], ['Docs.b.example'], ['a.example', 'c.example']],
  ['atMost', 5, 5, 6],
])("a child's %s may be narrower, and no part of it wider", async (name, parent, narrower, wider) => {
  const { capabilities, token } = await issued({ scope: { x: { [name]: parent } } });
  expect((await capabilities.verify(attenuate(token, { scope: { x: { [name]: narrower } } }))).valid).toBe(true);
  expect((await capabilities.verify(withLink(token, { scope: { x: { [name]: wider } } }))).reasons).toEqual([
    'attenuation_violation',
  ]);
});

test.each([
  [{}, { equals: 'a' }],
  [{ equals: {} }, { equals: false }],
  [{ oneOf: [] }, { oneOf: [1] }],
  [{ oneOf: ['a', null] }, { oneOf: ['a', true] }],
  [{ host: ['a b'] }, { host: ['*.a.example'] }],
  [{ atMost: -1 }, { atMost: 0 }],
  [{ atMost: '5' }, { atMost: 5 }],
  [{ present: 'no' }, { present: false }],
  [{ lacks: [1] }, { lacks: ['1'] }],
  [{ readOnlySql: false }, { readOnlySql: true }],
])('the test %j is refused, and %j is not', async (bad, good) => {
  const { token } = await issued();
  expect(() => attenuate(token, { scope: { x: bad } })).toThrow('scope.x');
  expect(inspect(attenuate(token, { scope: { x: good } })).lineage.at(-1).scope).toEqual({ x: good });
});

test('a signed link with a limit that this release does not know is refused', async () => {
  const { capabilities, token } = await issued();
  expect((await capabilities.verify(withLink(token, { onlyOnSundays: true }))).reasons).toEqual(['malformed_token']);
});

test('a token is dead from the moment that it expires', async () => {
  const { token, publicKeys, expires } = await issued();
  expect(verifyOffline(token, publicKeys, expires - 1).valid).toBe(true);
  expect(verifyOffline(token, publicKeys, expires).reasons).toEqual(['expired_capability']);
  expect(() => attenuateToken(token, {}, expires)).toThrow(failure('expired_capability'));
});

test('a short-lived child does not live as long as its parent', async () => {
  const { token, publicKeys, clock } = await issued();
  const child = attenuate(token, { expires: clock.now + MINUTE });
  expect(verifyOffline(child, publicKeys, clock.now + MINUTE).reasons).toEqual(['expired_capability']);
});

test('a good token does not vouch for what comes with it', async () => {
  const { token, publicKeys } = await issued();
  for (const other of [token, 'tg1.x']) expect(verify([token, other], publicKeys).reasons).toEqual(['malformed_token']);
});

test('of several discharges the one that lasts counts, and the default lasts five minutes', async () => {
  const { privateKey } = generateKeyPairSync('ed25519');
  const { token, publicKeys } = await issued({ caveats: [{ party: partyOf(privateKey), condition: 'on call' }] });
  const [[request], now] = [dischargeRequests(token), Date.now()];
  const words = [discharge(request, privateKey, { expiresIn: '1m' }), discharge(request, privateKey)];
  expect(verifyOffline([token, ...words], publicKeys, now + 4 * MINUTE).valid).toBe(true);
  expect(verifyOffline([token, ...words], publicKeys, Date.now() + 5 * MINUTE).valid).toBe(false);
});

test('a grant from the future is dead, past a second of skew', () => {
  const [{ gate }, occasion] = [memoryKeys(), { action: 'a', conversation: 'c', now: MINUTE }];
  const grant = mintGrant(gate, { ...occasion, nonce: 'n' });
  expect(checkGrant(gate, grant, { ...occasion, now: MINUTE - 1000 }).ok).toBe(true);
  expect(checkGrant(gate, grant, { ...occasion, now: MINUTE - 1001 })).toEqual({ ok: false, code: 'grant_expired' });
});
