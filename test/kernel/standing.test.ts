import { expect, test } from 'vitest';
import { has, isExactlyVouched, isSource, isVouched, sitesOf } from '../../src/kernel/standing.ts';
import { BO, DOC, EXPOSED, PAGE, stateOf, value } from './support.ts';

const knowing = (facts, more) => stateOf(EXPOSED, { facts, ...more });

test.each([BO, PAGE, value('host', 'news.example'), value('account', 'DE8937040044')])(
  '$kind is named by its fact, never by a search of the words',
  (address) => {
    const named = (turn, latestOnly) =>
      has(knowing({ [`named:${address.key}`]: turn }, { says: [address.text] }), 'named', address, latestOnly);
    expect([named(undefined), named(1), named(1, true), named(2, true)]).toEqual([false, true, false, true]);
  },
);

test.each([DOC, value('account', 'Acme'), value('text', '1234567')])('$kind $text is named by the words', (other) => {
  const state = knowing({}, { said: [other.text] });
  expect([has(state, 'named', other), has(state, 'named', other, true)]).toEqual([true, false]);
  expect([isVouched(state, ['named'], other), isVouched(state, ['named'], other, true)]).toEqual([true, false]);
});

const NAME = { hash: 'plan' };

test.each([
  [true, { created: true }, {}],
  [true, { picked: 2 }, {}],
  [false, { picked: 1 }, {}],
  [true, { name: NAME }, { 'name:plan': DOC.key }],
  [false, { name: NAME }, { 'name:plan': null }],
  [false, { name: { hash: 'menu' } }, { 'name:menu': DOC.key }],
  [false, undefined, {}],
])('designated is %s for the record %j and its fields, given %j', (expected, record, facts) => {
  const state = knowing(
    { ...facts, [`record:${DOC.key}`]: record, [`field:${BO.key}`]: ['id:doc 8', DOC.key] },
    { says: ['plan'] },
  );
  expect([DOC, BO, PAGE].map((each) => has(state, 'designated', each))).toEqual([expected, expected, false]);
});

test('an approval serves for any standing, and a pattern does not vouch for an exact address', () => {
  const approvals = [knowing({ [`approved:${BO.key}`]: {} }), knowing({}, { lasting: { [`approved:${BO.key}`]: {} } })];
  for (const state of approvals) expect([isVouched(state, [], BO), isVouched(state, [], PAGE)]).toEqual([true, false]);
  const listed = ['exactly', 'by_pattern', 'no'].map((how) => ({ ...PAGE, listed: how }));
  expect(listed.map((each) => has(knowing({}), 'listed', each))).toEqual([true, true, false]);
  expect(listed.map((each) => isExactlyVouched(knowing({}), each))).toEqual([true, false, false]);
  const known = knowing({ [`known:${PAGE.key}`]: true });
  expect([isExactlyVouched(known, PAGE), isVouched(known, ['named', 'known'], PAGE), has(known, 'known', BO)]).toEqual([
    true,
    true,
    false,
  ]);
});

test('an address is a source by itself or by its site, and never by a top-level domain', () => {
  expect([sitesOf(knowing({}), BO.host), sitesOf(knowing({}), undefined)]).toEqual([
    ['host mail.out.example', 'host out.example'],
    [],
  ]);
  const sources = [BO.key, 'host out.example', 'host example', 'host other.example'];
  expect(sources.map((key) => isSource(knowing({ [`source:${key}`]: true }), BO))).toEqual([true, true, false, false]);
});
