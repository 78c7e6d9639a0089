import { generateKeyPairSync } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import * as tokens from '../../src/exports/tokens.ts';
import { encodeRequest } from '../../src/tokens/discharge.ts';
import { ALGORITHMS, failure, issuer, MINUTE } from './support.ts';

const { attenuate, delegate, discharge, dischargeRequests, inspect, partyOf, readRequest } = tokens;

describe('issue', () => {
  test('defaults to the agent, an hour, and the right that the tool needs', async () => {
    const { capabilities, clock } = await issuer();
    const { capability } = await capabilities.verify(await capabilities.issue({ object: 'pay' }));
    const expires = clock.now + 60 * MINUTE;
    expect(capability).toMatchObject({ subject: 'agent', issuer: 'trusted_user', rights: ['send'], depth: 0, expires });
  });

  test("takes a scope in a policy file's spelling", async () => {
    const { capabilities } = await issuer();
    const token = await capabilities.issue({ object: 'pay', scope: { n: { at_most: 5 }, url: { host: 'a.example' } } });
    expect(inspect(token).lineage[0].scope).toEqual({ n: { atMost: 5 }, url: { host: ['a.example'] } });
  });

  test.each([
    [{ scopes: {} }, '"scopes" is not one of'],
    [{ scope: null }, 'scope is null'],
    [{ scope: { path: { below: ['/a'] } } }, 'scope.path.below is not a test'],
    [{ scope: { path: { under: ['docs'] } } }, 'absolute folders'],
    [{ scope: { n: { atMost: 1, at_most: 9 } } }, 'twice'],
    [{ uses: 0 }, 'uses must be'],
    [{ rights: 'send' }, 'rights must be a list'],
    [{ expiresIn: '10' }, 'not a lifetime'],
    [{ expires: 1_700_000_000 }, 'a time to come'],
    [{ issuer: '../gate' }, 'cannot name an issuer'],
    [{ issuer: 'approver' }, 'not an issuer'],
    [{ object: 'mail' }, 'its tools need read, send'],
    [{ object: 'mail.send' }, 'whose object is "mail"'],
    [{ object: 'payy' }, 'does not declare it'],
  ])('refuses %j', async (terms, message) => {
    const { capabilities } = await issuer();
    await expect(capabilities.issue({ object: 'pay', ...terms })).rejects.toEqual(failure('invalid_input', message));
  });
});

describe.each(ALGORITHMS)('deriving with %s', (algorithm) => {
  const scope = {
    path: { under: ['/srv/a'] },
    url: { host: ['*.a.example'] },
    to: { oneOf: [1, 2] },
    n: { atMost: 5 },
  };
  const terms = { object: 'mail', rights: ['read', 'delegate'], scope, uses: 3 };

  test.each([
    { rights: ['send'] },
    { expiresIn: '2h' },
    { uses: 4 },
    { scope: { path: { under: ['/srv/ab'] } } },
    { scope: { path: { under: ['/srv/a/..'] } } },
    { scope: { url: { host: ['a.example'] } } },
    { scope: { to: { equals: 3 } } },
    { scope: { n: { atMost: 6 } } },
  ])('will not widen to %j', async (wider) => {
    const token = await (await issuer(algorithm)).capabilities.issue(terms);
    expect(() => attenuate(token, wider)).toThrow(failure('attenuation_violation'));
  });

  test('a delegate can narrow its token, and cannot hand it on unless told so', async () => {
    const { capabilities } = await issuer(algorithm);
    const root = await capabilities.issue({ ...terms, depth: 2 });
    const child = delegate(root, { subject: 'b' });
    expect((await capabilities.verify(attenuate(child, { uses: 1 }))).capability.subject).toBe('b');
    expect(() => delegate(child, { subject: 'c' })).toThrow(failure('delegation_not_allowed', 'does not hold'));
    const { rights } = terms;
    const last = delegate(delegate(root, { subject: 'b', rights }), { subject: 'c', rights });
    expect((await capabilities.verify(last)).valid).toBe(true);
    expect(() => delegate(last, { subject: 'd' })).toThrow(failure('delegation_not_allowed', 'no delegation depth'));
  });

  test("a child holds nothing of its parent's secret", async () => {
    const root = await (await issuer(algorithm)).capabilities.issue(terms);
    expect(attenuate(root, {})).not.toContain(root.split('.').at(-1));
  });
});

describe('revocation', () => {
  test.each([
    {},
    { id: 'abc' },
    { key: 'abc' },
    { subject: 'a', object: 'b' },
    { object: 'mail.send' },
    { tool: 'pay' },
  ])('of %j is an error, and not a silent miss', async (target) => {
    await expect((await issuer()).capabilities.revoke(target)).rejects.toEqual(failure('invalid_input'));
  });

  test('reinstating a subject revives no old token, even within one millisecond', async () => {
    const { capabilities } = await issuer();
    const issued = [];
    for (let round = 0; round < 3; round++) {
      issued.push(await capabilities.issue({ object: 'pay' }));
      expect((await capabilities.verify(issued.at(-1))).valid).toBe(true);
      await capabilities.revoke({ subject: 'agent' });
      await expect(capabilities.issue({ object: 'pay' })).rejects.toEqual(failure('revoked_capability', 'reinstate'));
      await capabilities.reinstate({ subject: 'agent' });
      for (const old of issued) expect((await capabilities.verify(old)).reasons).toEqual(['revoked_capability']);
    }
  });

  test('the gate derives nothing from a revoked parent', async () => {
    const { capabilities } = await issuer();
    const token = await capabilities.issue({ object: 'pay' });
    await capabilities.revoke({ id: inspect(token).id.toUpperCase() });
    await expect(capabilities.attenuate(token, {})).rejects.toEqual(failure('revoked_capability'));
  });
});

test('the log tells of every change, and holds no token', async () => {
  const { capabilities, audit } = await issuer();
  const root = await capabilities.issue({ object: 'pay', rights: ['send', 'delegate'] });
  const child = await capabilities.delegate(root, { subject: 'b' });
  await capabilities.attenuate(child, { uses: 1 });
  await capabilities.revoke({ id: inspect(root).id });
  const events = await audit.latest(10);
  expect(events).toMatchObject([
    { type: 'key_rotated' },
    { type: 'capability_issued', capability: inspect(root).id },
    { type: 'capability_delegated', subject: 'b', parent: inspect(root).id },
    { type: 'capability_attenuated', parent: inspect(child).id },
    { type: 'capability_revoked', capability: inspect(root).id },
  ]);
  for (const token of [root, child]) expect(JSON.stringify(events)).not.toContain(token.split('.').at(-1));
});

describe.each(ALGORITHMS)('a third-party caveat with %s', (algorithm) => {
  const { privateKey, publicKey } = generateKeyPairSync('ed25519');
  const caveats = [{ party: partyOf(publicKey), condition: 'on call' }];

  test("holds only with that party's live discharge, for descendants too", async () => {
    const { capabilities, clock } = await issuer(algorithm);
    const token = attenuate(await capabilities.issue({ object: 'pay', caveats }), { uses: 1 });
    const [request] = dischargeRequests(token);
    expect(readRequest(request)).toMatchObject({ condition: 'on call', subject: 'agent', object: 'pay' });
    expect((await capabilities.verify(token)).reasons).toEqual(['discharge_required']);
    const word = discharge(request, privateKey, { expires: clock.now + MINUTE });
    expect((await capabilities.verify([token, word])).valid).toBe(true);
    clock.now += MINUTE;
    expect((await capabilities.verify(`${token},${word}`)).reasons).toEqual(['discharge_required']);
  });

  test('is not met by another party, token, story or expiry', async () => {
    const { capabilities, clock } = await issuer(algorithm);
    const issue = () => capabilities.issue({ object: 'pay', caveats });
    const [token, other] = [await issue(), await issue()];
    const [request] = dischargeRequests(token);
    const stranger = generateKeyPairSync('ed25519').privateKey;
    const retold = (fields) => encodeRequest({ ...readRequest(request), ...fields });
    expect(() => discharge(request, stranger)).toThrow(failure('wrong_key'));
    const byStranger = discharge(retold({ party: partyOf(stranger) }), stranger).split('.');
    const real = discharge(request, privateKey).split('.');
    for (const word of [
      byStranger.with(1, real[1]).join('.'),
      discharge(dischargeRequests(other)[0], privateKey),
      discharge(retold({ object: 'read_file' }), privateKey),
      real.with(2, clock.now + 50 * MINUTE).join('.'),
    ]) {
      expect((await capabilities.verify([token, word])).reasons).toEqual(['discharge_required']);
    }
  });
});
