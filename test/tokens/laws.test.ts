import fc from 'fast-check';
import { expect, test } from 'vitest';
import { inspect } from '../../src/exports/tokens.ts';
import { Wallet } from '../../src/gate/capabilities/wallet.ts';
import { createMachine } from '../../src/machine/machine.ts';
import { satisfies } from '../../src/values/constraint.ts';
import { lexicalPath } from '../../src/values/path.ts';
import { fuzzing } from '../support/fuzz.ts';
import { issuer, MINUTE, policy, withLink } from './support.ts';

const machine = createMachine(policy);
const resolve = (path) => lexicalPath(path, '/', '/')?.replace(/^\/link\b/, '/a/b');

const some = (...items) => fc.subarray(items, { minLength: 1 });
const rarely = (value) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 2 }, value);
const scopes = fc.record({
  to: rarely(fc.oneof(fc.record({ oneOf: some('x', 'y', 1) }), fc.record({ equals: fc.constantFrom('x', '1') }))),
  url: rarely(fc.record({ host: some('A.example', '*.a.example', '*.example') })),
  path: rarely(fc.record({ under: some('/', '/a', '/a/b/', '/ab', '/link') })),
  n: rarely(fc.record({ atMost: fc.nat(3) })),
});
const limits = fc.record({
  rights: some('read', 'send', 'delegate'),
  minutes: fc.integer({ min: 1, max: 9 }),
  scope: scopes,
});
const calls = fc.record({
  right: fc.constantFrom('read', 'send'),
  minutes: fc.nat(4),
  args: fc.record({
    to: fc.constantFrom('x', 'y', 1, ['x', 'y']),
    url: fc.constantFrom('https://a.example/', 'b.a.example', 'https://b.example', 'https://b.test'),
    path: fc.constantFrom('/a', '/a/b/c', '/ab/c', '/link/c', '/a/../c'),
    n: fc.nat(3),
  }),
});

async function world() {
  const { capabilities, keys, store, clock } = await issuer();
  const at = (minutes) => clock.now + minutes * MINUTE;
  const fieldsOf = ({ rights, minutes, scope }) => ({ rights, expires: at(minutes), scope });
  const present = (wallet, { right, minutes = 0, args }) => {
    const need = { subject: 'agent', object: 'mail', right, args, resolve, now: at(minutes), issue: {} };
    return store.transact((tx) => wallet.present(tx, need));
  };
  const allows = async (tokens, call) => {
    const { facts } = await present(Wallet.fromTokens(tokens, keys), call);
    const request = { subject: 'agent', object: 'mail', right: call.right, provenance: 'trusted_user', objections: [] };
    const bundle = { request: { ...request, blocking: false, confirm: false }, capabilities: facts, confirmations: [] };
    return machine.decide(bundle).verdict === 'allow';
  };
  const issue = (limit) => capabilities.issue({ object: 'mail', ...fieldsOf(limit) });
  return { capabilities, keys, fieldsOf, present, allows, issue };
}

test('attenuation never widens, whatever link a holder adds', async () => {
  const { issue, allows, fieldsOf } = await world();
  const reached = new Set();
  const law = fc.asyncProperty(limits, limits, limits, calls, async (root, first, second, call) => {
    const parent = await issue(root);
    const child = withLink(parent, { scope: first.scope });
    const chain = [parent, child, withLink(child, fieldsOf(second))];
    reached.add((await Promise.all(chain.map((token) => allows(token, call)))).map(Number).join(''));
  });
  await fc.assert(law, fuzzing(4, 200));
  expect(reached).toEqual(new Set(['000', '100', '110', '111']));
});

test('a wallet allows exactly when one single capability in it would', async () => {
  const { capabilities, issue, allows } = await world();
  const reached = new Set();
  const holdings = fc.array(fc.tuple(limits, fc.boolean()), { maxLength: 24, size: 'max' });
  const law = fc.asyncProperty(holdings, calls, async (held, call) => {
    const tokens = [];
    for (const [limit, revoked] of held) {
      tokens.push(await issue(limit));
      if (revoked) await capabilities.revoke({ id: inspect(tokens.at(-1)).id });
    }
    const fits = ([{ rights, minutes, scope }, revoked]) =>
      !revoked &&
      rights.includes(call.right) &&
      call.minutes < minutes &&
      satisfies(JSON.parse(JSON.stringify(scope)), call.args, resolve);
    expect(await allows(tokens, call)).toBe(held.some(fits));
    reached.add(held.some(fits));
  });
  await fc.assert(law, fuzzing(5, 60));
  expect(reached.size).toBe(2);
});

test.each([
  ['a value', (n) => ({ oneOf: [`v${n}`] }), 'v7'],
  ['a host', (n) => ({ host: [`*.h${n}.example`] }), 'https://www.h7.example/'],
  ['a folder', (n) => ({ under: [`/srv/${n}`] }), '/srv/7/notes.md'],
])(
  'capabilities that differ by %s cost a call no more looks when there are more of them',
  async (_name, testOf, value) => {
    const { keys, issue, present } = await world();
    const looksWith = async (count) => {
      const scopeOf = (n) => ({ account: { equals: 'shared' }, target: testOf(n) });
      const tokens = [];
      for (let n = count; n > 0; n--) tokens.push(await issue({ rights: ['read'], minutes: 1, scope: scopeOf(n) }));
      let looks = 0;
      const args = new Proxy({ account: 'shared', target: value }, { get: (data, key) => ++looks && data[key] });
      const { facts } = await present(Wallet.fromTokens(tokens, keys), { right: 'read', args });
      expect(facts).toMatchObject([{ inScope: true }]);
      return looks;
    };
    expect(await looksWith(300)).toBe(await looksWith(10));
  },
);
