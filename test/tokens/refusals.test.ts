import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { attenuate, delegate, dischargeRequests, inspect } from '../../src/exports/tokens.ts';
import { tokensForAgent } from '../../src/gate/capabilities/agent-tokens.ts';
import { scratch, tidegate } from '../support/cli.ts';
import { gateWith } from './gate-support.ts';
import { ALGORITHMS, edited, MINUTE, withLink } from './support.ts';

const upTo = (amount) => ({ amount: { atMost: amount } });
const TERMS = { object: 'pay', rights: ['send', 'delegate'], scope: upTo(50), uses: 5, expiresIn: '10m' };
const SMALL = { amount: 5 };

describe.each(ALGORITHMS)('through the gate, with %s', (algorithm) => {
  async function start(terms = {}) {
    const world = await gateWith({ algorithm });
    return { ...world, root: await world.capabilities.issue({ ...TERMS, ...terms }) };
  }

  test('of two capabilities with different scopes, the one that fits allows', async () => {
    const { capabilities, holder } = await start();
    const issue = (to, most) => capabilities.issue({ object: 'pay', scope: { to: { equals: to }, ...upTo(most) } });
    const call = holder([await issue('ana', 10), await issue('bo', 99)]);
    expect(await call('pay', { to: 'ana', amount: 10 })).toBe('allow');
    expect(await call('pay', { to: 'bo', amount: 99 })).toBe('allow');
    expect(await call('pay', { to: 'ana', amount: 99 })).toBe('scope_violation');
  });

  test("a forgery that reuses a valid capability's id is refused, and spoils nothing", async () => {
    const { root, holder } = await start();
    const forged = edited(root, (_links, proof) => proof.fill('A'.repeat(43), -1));
    const wider = edited(root, ([link]) => delete link.scope);
    expect(inspect(forged).id).toBe(inspect(root).id);
    expect(await holder([forged, root])('pay', SMALL)).toBe('allow');
    expect(await holder(forged)('pay', SMALL)).toBe('invalid_signature');
    expect(await holder([root, wider])('pay', { amount: 99 })).toContain('invalid_signature');
  });

  test.each([
    ['nonce', 'other'],
    ['subject', 'other'],
    ['object', 'read_file'],
    ['rights', ['send', 'read']],
    ['issuer', 'system'],
    ['issued', 1],
    ['key', '0'.repeat(16)],
    ['expires', 8e15],
    ['depth', 9],
    ['scope', upTo(51)],
    ['uses', undefined],
    ['next', 'A'.repeat(43)],
  ])('a changed %s is refused', async (field, value) => {
    const { root, holder } = await start();
    const changed = edited(root, ([link]) => Object.assign(link, { [field]: value }));
    const { subject, object } = inspect(changed);
    expect(await holder(changed, subject)(object, SMALL)).toContain('invalid_signature');
  });

  test.each([
    ['has another right', { rights: ['send', 'read'] }, 'attenuation_violation'],
    ['has a wider scope', { scope: upTo(51) }, 'attenuation_violation'],
    ['has more uses', { uses: 6 }, 'attenuation_violation'],
    ['outlives its parent', { expires: 8e15 }, 'attenuation_violation'],
    ['gains depth', { depth: 2 }, 'delegation_chain_invalid'],
    ['is handed on and keeps its depth', { subject: 'b' }, 'delegation_chain_invalid'],
  ])('a child that %s is refused', async (_name, fields, code) => {
    const { root, holder } = await start();
    expect(await holder(withLink(root, fields), fields.subject)('pay', SMALL)).toBe(code);
  });

  test('a child that passes its depth, or whose parent may not delegate, is refused', async () => {
    const { root, holder } = await start();
    const child = delegate(root, { subject: 'b', rights: TERMS.rights });
    expect(await holder(child, 'b')('pay', SMALL)).toBe('allow');
    expect(await holder(child)('pay', SMALL)).toBe('subject_mismatch');
    expect(await holder(withLink(child, { subject: 'c' }), 'c')('pay', SMALL)).toBe('delegation_chain_invalid');
    const kept = attenuate(root, { rights: ['send'] });
    expect(await holder(withLink(kept, { subject: 'c', depth: 0 }), 'c')('pay', SMALL)).toBe(
      'delegation_chain_invalid',
    );
  });

  test("a child's holder can make neither its parent nor a wider sibling", async () => {
    const { root, holder } = await start();
    const child = attenuate(root, { scope: upTo(5) });
    const parent = edited(child, (links, proof) => {
      links.pop();
      if (proof.length > 1) proof.splice(-2, 1);
    });
    const rewritten = edited(child, (links) => delete links[1].scope);
    for (const token of [parent, withLink(parent, { scope: upTo(40) }), rewritten]) {
      expect(await holder(token)('pay', { amount: 40 })).toBe('invalid_signature');
    }
    expect(await holder(withLink(child, {}))('pay', { amount: 40 })).toBe('scope_violation');
  });

  test.each(['id', 'subject', 'object', 'key'])(
    "revoking the root's %s ends a descendant at its next call",
    async (kind) => {
      const { root, holder, capabilities } = await start();
      const call = holder(attenuate(delegate(root, { subject: 'b' }), {}), 'b');
      expect(await call('pay', SMALL)).toBe('allow');
      await capabilities.revoke({ [kind]: inspect(root)[kind] });
      expect(await call('pay', SMALL)).toBe('revoked_capability');
    },
  );

  test('revoking a child leaves its parent and siblings', async () => {
    const { root, holder, capabilities } = await start();
    const [child, sibling] = [attenuate(root, {}), attenuate(root, {})];
    await capabilities.revoke({ id: inspect(child).id });
    expect(await holder(child)('pay', SMALL)).toBe('revoked_capability');
    for (const token of [root, sibling]) expect(await holder(token)('pay', SMALL)).toBe('allow');
  });

  test("a descendant is dead from its parent's expiry instant", async () => {
    const { root, holder, clock } = await start();
    const call = holder(attenuate(root, {}));
    clock.now += 10 * MINUTE - 1;
    expect(await call('pay', SMALL)).toBe('allow');
    clock.now += 1;
    expect(await call('pay', SMALL)).toBe('expired_capability');
  });

  test('uses are total across descendants, racing or not, and a refusal costs none', async () => {
    const { root, holder } = await start({ uses: 3 });
    expect(await holder(root)('pay', { amount: 99 })).toBe('scope_violation');
    const calls = [root, attenuate(root, {}), attenuate(root, { uses: 3 })].map((token) => holder(token));
    const verdicts = await Promise.all([...calls, ...calls].map((call) => call('pay', SMALL)));
    expect(verdicts.filter((verdict) => verdict === 'allow')).toHaveLength(3);
    expect(await holder(attenuate(root, { uses: 1 }))('pay', SMALL)).toContain('uses_exhausted');
  });
});

test('time and revocations that the caller supplies count for nothing', async () => {
  const { capabilities, holder, clock } = await gateWith();
  const [brief, revoked] = [await capabilities.issue(TERMS), await capabilities.issue({ object: 'pay' })];
  const claims = { now: clock.now, time: clock.now, revoked: false, revocations: [] };
  await capabilities.revoke({ id: inspect(revoked).id });
  clock.now += 10 * MINUTE;
  expect(await holder(brief)('pay', { ...SMALL, ...claims }, claims)).toBe('expired_capability');
  expect(await holder(revoked)('pay', claims, claims)).toBe('revoked_capability');
});

test.each([
  [[], 'missing_capability'],
  ['tg1.x', 'malformed_token'],
  ['x'.repeat(20_000), 'token_too_large'],
])('a holder of nothing readable is denied with a code (%#)', async (tokens, code) => {
  expect(await (await gateWith()).holder(tokens)('read_file')).toContain(code);
});

test('a token gives only its object and rights, and only from a trusted issuer', async () => {
  const { capabilities, holder } = await gateWith();
  const call = holder(await capabilities.issue({ object: 'mail', rights: ['read'] }));
  const verdicts = [await call('mail.read'), await call('mail.send'), await call('pay')];
  expect(verdicts).toEqual(['allow', 'right_not_granted', 'object_mismatch']);
  expect(await holder(await capabilities.issue({ object: 'pay', issuer: 'web_page' }))('pay')).toBe(
    'issuer_not_trusted',
  );
});

test("a token lifts none of the policy's own limits", async () => {
  const { capabilities, holder } = await gateWith();
  const call = holder(await Promise.all(['wipe', 'refund', 'wire'].map((object) => capabilities.issue({ object }))));
  expect(await call('wipe')).toContain('missing_capability');
  expect([await call('refund', { amount: 50 }), await call('refund', { amount: 51 })]).toEqual([
    'allow',
    'scope_violation',
  ]);
  expect(await call('wire')).toBe('escalate');
});

async function vouchedFor(capabilities, issuer, object = 'pay') {
  const { id, publicKey } = await capabilities.keys.rotate({ issuer, algorithm: 'ed25519' });
  const token = await capabilities.issue({ object, caveats: [{ party: publicKey, condition: 'on call' }] });
  return { key: id, tokens: [token, await capabilities.discharge(dischargeRequests(token)[0])] };
}

test("revoking a third party's key ends what it vouched for, and nothing else", async () => {
  const { capabilities, holder } = await gateWith();
  const [stolen, other] = [await vouchedFor(capabilities, 'pager'), await vouchedFor(capabilities, 'desk')];
  const [call, twin] = [holder(stolen.tokens), holder(other.tokens)];
  expect(await call('pay')).toBe('allow');
  await capabilities.revoke({ key: stolen.key });
  expect([await call('pay'), await twin('pay')]).toEqual(['revoked_capability', 'allow']);
  expect((await capabilities.verify(stolen.tokens)).reasons).toEqual(['revoked_capability']);
});

test("a started agent gets its parent's discharges, and nothing of tokens that have ended", async () => {
  const { gate, capabilities, holder, clock } = await gateWith();
  const { tokens } = await vouchedFor(capabilities, 'pager');
  const ended = await Promise.all(
    [{ expiresIn: 1 }, { uses: 1 }, {}].map((terms) => capabilities.issue({ object: 'read_file', ...terms })),
  );
  await holder(ended[1])('read_file');
  await capabilities.revoke({ id: inspect(ended[2]).id });
  clock.now += 1;
  const request = { tools: ['pay', 'read_file'], expiresIn: '1m', inherited: [...ended, ...tokens] };
  const call = holder(await tokensForAgent(gate, request));
  expect([await call('pay'), await call('read_file')]).toEqual(['allow', 'object_mismatch']);
});

test('nothing is issued under a key that another machine has revoked', async () => {
  const home = scratch();
  const { capabilities } = await gateWith({ home });
  const { key } = inspect(await capabilities.issue({ object: 'pay' }));
  await capabilities.revoke({ key });
  // As on an instance whose copy of the keys is older than the revocation.
  rmSync(join(home, 'keys', 'trusted_user', '1.revoked'));
  const stale = (await gateWith({ home })).capabilities;
  await expect(stale.issue({ object: 'pay' })).rejects.toThrow('revoked on another machine');
  await stale.keys.rotate();
  expect((await stale.verify(await stale.issue({ object: 'pay' }))).valid).toBe(true);
});

test('a revocation by the command reaches a running gate, and what it issues by itself', async () => {
  const home = scratch();
  const call = (await gateWith({ home })).holder();
  expect(await call('pay')).toBe('allow');
  tidegate(['token', 'revoke', '--object', 'pay'], { home });
  expect([await call('pay'), await call('read_file')]).toEqual(['revoked_capability', 'allow']);
  tidegate(['token', 'reinstate', '--object', 'pay'], { home });
  expect(await call('pay')).toBe('allow');
});
