import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { attenuate, inspect, verify } from '../../src/exports/tokens.ts';
import { memoryKeys, openKeys } from '../../src/gate/keys/keys.ts';
import { encodeToken, parseToken } from '../../src/tokens/format.ts';
import { sealRoot } from '../../src/tokens/proof.ts';
import { scratch } from '../support/cli.ts';
import { ALGORITHMS, failure, issuer } from './support.ts';

test('keys are made at first use, for their owner alone, and no two homes share one', () => {
  const home = scratch();
  const keys = openKeys(home);
  expect(existsSync(join(home, 'keys'))).toBe(false);
  const signature = keys.gate.sign('p', 'body');
  for (const name of ['', ...readdirSync(join(home, 'keys'), { recursive: true })]) {
    const file = statSync(join(home, 'keys', name));
    expect(file.mode & 0o777).toBe(file.isDirectory() ? 0o700 : 0o600);
  }
  expect(openKeys(home).gate.verify('p', 'body', signature)).toBe(true);
  expect(openKeys(scratch()).gate.verify('p', 'body', signature)).toBe(false);
});

test('a signature holds for one ring, purpose and body', () => {
  const { gate, approver } = memoryKeys();
  const signature = gate.sign('p', 'body');
  expect([gate.verify('q', 'body', signature), gate.verify('p', 'bodx', signature)]).toEqual([false, false]);
  expect(approver.verify('p', 'body', signature)).toBe(false);
  for (const bad of ['', '~', signature.slice(0, -1), `${signature}A`, undefined, 7]) {
    expect(gate.verify('p', 'body', bad)).toBe(false);
  }
});

test('rotation keeps old tokens, log entries and fingerprints valid', async () => {
  const home = scratch();
  const { capabilities, keys, audit } = await issuer('hmac-sha256', openKeys(home));
  const [old, fingerprint] = [await capabilities.issue({ object: 'pay' }), keys.fingerprint('x')];
  const { id } = await capabilities.keys.rotate({ algorithm: 'ed25519' });
  await capabilities.keys.rotate({ issuer: 'gate' });
  const fresh = await capabilities.issue({ object: 'pay' });
  expect(inspect(fresh).key).toBe(id);
  for (const token of [old, fresh]) expect((await capabilities.verify(token)).valid).toBe(true);
  expect((await audit.verify()).ok).toBe(true);
  expect(openKeys(home).fingerprint('x')).toBe(fingerprint);
  expect(capabilities.keys.list().map(({ status }) => status)).toEqual(['retired', 'active', 'retired', 'active']);
});

test.each(ALGORITHMS)('a revoked %s key gives way to a new one of its kind', async (algorithm) => {
  const { capabilities } = await issuer(algorithm);
  const old = await capabilities.issue({ object: 'pay' });
  await capabilities.revoke({ key: inspect(old).key });
  expect((await capabilities.verify(old)).reasons).toEqual(['revoked_capability']);
  expect(capabilities.keys.publicKeys()).toEqual([]);
  expect((await capabilities.verify(await capabilities.issue({ object: 'pay' }))).valid).toBe(true);
  expect(capabilities.keys.list().at(-1)).toMatchObject({ algorithm, status: 'active' });
});

test("the log's key can be neither revoked nor made public", async () => {
  const { capabilities } = await issuer();
  const [{ id }] = capabilities.keys.list();
  await expect(capabilities.revoke({ key: id })).rejects.toEqual(failure('invalid_input', 'vouches for the log'));
  const rotation = { issuer: 'gate', algorithm: 'ed25519' };
  await expect(capabilities.keys.rotate(rotation)).rejects.toEqual(failure('invalid_input', 'only HMAC'));
});

test('public keys alone verify a chain, for the issuer that they are given for', async () => {
  const { capabilities } = await issuer('ed25519');
  const token = attenuate(await capabilities.issue({ object: 'pay' }), { uses: 1 });
  const [key] = capabilities.keys.publicKeys();
  expect(verify(token, [key]).valid).toBe(true);
  expect(verify(token, [{ ...key, issuer: 'system' }]).reasons).toEqual(['invalid_signature']);
});

test('a public key used as an HMAC secret mints nothing', async () => {
  const { capabilities } = await issuer('ed25519');
  const { next, ...root } = parseToken(await capabilities.issue({ object: 'pay' })).links[0];
  const keys = capabilities.keys.publicKeys();
  const forged = encodeToken(sealRoot(root, { algorithm: 'hmac-sha256', id: root.key, secret: keys[0].publicKey }));
  expect(verify(forged, keys).reasons).toEqual(['invalid_signature']);
});

test('a gate with imported keys verifies, and mints only with a key of its own', async () => {
  const [minter, verifier] = [(await issuer('ed25519')).capabilities, (await issuer(null)).capabilities];
  await verifier.keys.import(minter.keys.publicKeys());
  expect((await verifier.verify(await minter.issue({ object: 'pay' }))).valid).toBe(true);
  await expect(verifier.issue({ object: 'pay' })).rejects.toEqual(failure('cannot_sign'));

  const partner = (await issuer()).capabilities;
  await partner.keys.import(minter.keys.publicKeys());
  const own = await partner.issue({ object: 'pay' });
  expect([(await partner.verify(own)).valid, (await minter.verify(own)).valid]).toEqual([true, false]);
});

test.each([
  ['cut short', (text) => text.slice(0, 90), 'damaged_key'],
  ['changed', (text) => text.replace(/"secret":"..../, '"secret":"AAAA'), 'damaged_key'],
  ['of a newer version', (text) => text.replace('"version":1', '"version":2'), 'unknown_version'],
])('a key file that is %s is named, and never replaced', (_name, damage, code) => {
  const home = scratch();
  openKeys(home).gate.sign('p', 'body');
  const path = join(home, 'keys/gate/1.json');
  const damaged = damage(readFileSync(path, 'utf8'));
  writeFileSync(path, damaged);
  expect(() => openKeys(home).gate.sign('p', 'body')).toThrow(failure(code, path));
  expect(readFileSync(path, 'utf8')).toBe(damaged);
});
