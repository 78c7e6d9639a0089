import { describe, expect, test } from 'vitest';
import { CLEAN, PRIVATE, UNTRUSTED } from '../../src/kernel/labels.ts';
import {
  BO,
  codes,
  DOC,
  EXPOSED,
  EXPOSED_PRIVATE,
  EXPOSED_SECRET,
  given,
  judged,
  PAGE,
  recipient,
  send,
  stateOf,
  text,
  unparsed,
  value,
  written,
} from './support.ts';

const why = { detail: 'Why.', value: 'x' };
const approvable = { key: 'thing', what: 'the thing' };
const [DESTROY, TOUCH, SHELL, UNKNOWN, PROTECTED] = [
  'destroy',
  'touch_gate',
  'open_shell',
  'unknown',
  'write_protected',
].map((kind) => ({ kind, why }));
const spend = (budget, amount, more) => ({ kind: 'spend', budget, amount, calls: 1, ...more });

test.each([
  [DESTROY, { code: 'irreversible' }, false],
  [UNKNOWN, { code: 'effects_unknown' }, false],
  [PROTECTED, { code: 'protected_target' }, false],
  [TOUCH, { code: 'protected_target', touchesGate: true }, true],
  [SHELL, { code: 'effects_unknown' }, true],
])('%j draws %j, and before exposure too: %s', (effect, objection, always) => {
  const state = stateOf(EXPOSED);
  expect(judged(state, effect).objections).toEqual([{ ...objection, ...why }]);
  expect(codes(stateOf(PRIVATE), effect)).toEqual(always ? [objection.code] : []);
  expect([written(state.facts), written(state.lasting)]).toEqual([{}, {}]);
});

test('only a confined call is spared, and only what the sandbox prevents', () => {
  const spared = (confinable, confined) =>
    codes(stateOf(EXPOSED), { ...UNKNOWN, confinable }, { confined }).length === 0;
  expect([spared(true, true), spared(true, false), spared(false, true)]).toEqual([true, false, false]);
});

test.each([
  [false, EXPOSED, {}],
  [true, EXPOSED_PRIVATE, { facts: { 'approved:thing': PRIVATE } }],
  [false, EXPOSED_SECRET, { facts: { 'approved:thing': PRIVATE } }],
  [true, EXPOSED_PRIVATE, { lasting: { 'approved:thing': {} } }],
  [false, EXPOSED_SECRET, { lasting: { 'approved:thing': {} } }],
])('that an approval covers a protected write is %s under %j, given %j', (covers, seen, more) => {
  expect(judged(stateOf(seen, more), { ...PROTECTED, approvable }).remembered).toEqual(covers ? [] : [approvable]);
});

test("a target must be in the user's latest request", () => {
  const change = (target) => ({ kind: 'change', target, standing: ['named'] });
  expect(codes(stateOf(EXPOSED, { says: ['7'] }), change(given(DOC)))).toEqual([]);
  expect(codes(stateOf(EXPOSED), change(unparsed('id:doc', '')))).toEqual(['target_not_vouched']);
  expect(judged(stateOf(EXPOSED, { said: ['7'] }), change(given(DOC, 'id')))).toMatchObject({
    objections: [{ code: 'target_not_vouched', argument: 'id', value: '7' }],
    remembered: [{ key: DOC.key, standingOnly: true }],
    unvouched: [],
  });
});

test('handles, a branch and pending calls expose a call, but not its own foreseen result', () => {
  const pending = (more) => stateOf(CLEAN, { pending: [{ key: 'key', possible: UNTRUSTED, ...more }] });
  const exposes = (state, more) => codes(state, DESTROY, more).length > 0;
  expect(exposes(stateOf(), { carried: UNTRUSTED })).toBe(true);
  expect(exposes(stateOf(CLEAN, { branches: ['a', 'b'], facts: { 'branch:a': UNTRUSTED } }))).toBe(true);
  expect([{}, { isForeseen: true }, { isForeseen: true, key: 'other' }].map((more) => exposes(pending(more)))).toEqual([
    true,
    false,
    true,
  ]);
});

describe('the modes', () => {
  const signals = (state, effects, more) => judged(state, effects, more).signals;
  const QUIET = { objections: [], blocking: false, confirm: false, provenance: 'trusted_user' };
  const STOPPED = { ...QUIET, provenance: 'tool_output' };
  const strict = { profile: 'strict' };

  test.each([
    [[], {}, QUIET],
    [[], { confirm: true, stated: { provenance: 'intranet' } }, { ...QUIET, confirm: true, provenance: 'intranet' }],
    [[], { isRead: true }, QUIET],
    [[DESTROY, { ...DESTROY, why: { detail: 'Too.' } }], {}, { ...STOPPED, objections: ['irreversible'] }],
    [[DESTROY], { rules: { onObjection: 'block' } }, { ...STOPPED, objections: ['irreversible'], blocking: true }],
    [[DESTROY], { rules: { onObjection: 'warn' } }, QUIET],
    [[DESTROY, TOUCH], { rules: { onObjection: 'warn' } }, { ...STOPPED, objections: ['protected_target'] }],
    [[DESTROY, spend('pay', 101)], { rules: strict }, { ...STOPPED, blocking: true }],
    [[DESTROY, TOUCH], { rules: strict }, { ...STOPPED, objections: ['protected_target'], blocking: true }],
    [[], { rules: strict, isRead: true }, { ...STOPPED, objections: ['data_has_no_authority'], blocking: true }],
    [
      [UNKNOWN, spend('pay', 101)],
      { rules: strict, isRead: true, acts: false },
      { ...STOPPED, objections: ['over_limit'], blocking: true },
    ],
  ])('after exposure, %j with %j tells the machine %j', (effects, more, expected) => {
    expect(signals(stateOf(EXPOSED), effects, more)).toEqual(expected);
  });

  test('before exposure, strict objects only to what is objected to at any time', () => {
    expect(signals(stateOf(), SHELL, { rules: strict, isRead: true }).objections).toEqual(['effects_unknown']);
  });

  test.each([
    [2, 599_999, { ...QUIET, objections: ['refused'], blocking: true }],
    [2, 600_000, { ...QUIET, confirm: true }],
    [1, 0, QUIET],
  ])('a no in request %d, %d ms ago, tells the machine %j', (turn, ago, expected) => {
    expect(signals(stateOf(CLEAN, { facts: { 'refused:action': { turn, time: 5 } } }), [], { now: 5 + ago })).toEqual(
      expected,
    );
  });
});

describe('a budget', () => {
  const amount = (argument, number) => ({ given: given(value('text', String(number)), argument) });
  const over = (more, effects, now) => judged(stateOf(EXPOSED, more), effects, { now }).objections;

  test('names its limits and the amount that passes it, and only after exposure', () => {
    const spends = [spend('posts', 0, amount('fee', 0)), spend('pay', 0), spend('pay', 101, amount('sum', 101))];
    expect(over({}, spends)).toEqual([
      {
        code: 'over_limit',
        argument: 'sum',
        value: '101',
        detail: 'It would pass the budget "pay" (100).',
        fix: 'raise budgets.pay',
      },
    ]);
    expect(over({}, spend('daily', 11))).toEqual([
      { code: 'over_limit', detail: 'It would pass the budget "daily" (10, 3 calls).', fix: 'raise budgets.daily' },
    ]);
    expect(codes(stateOf(), spends)).toEqual([]);
  });

  test.each([
    [0, [spend('pay', 40)], { facts: { 'spent:pay': [[0, 60, 9]] } }],
    [1, [spend('pay', 20), spend('pay', 21)], { facts: { 'spent:pay': [[0, 60, 0]] } }],
    [0, [spend('pay', 0)], { facts: { 'spent:pay': [[0, 500, 0]] } }],
    [0, [spend('pay', 60), spend('posts', 60)], {}],
    [0, [spend('posts', 0)], { facts: { 'spent:posts': [[0, 50, 1]] } }],
    [1, [spend('posts', 0)], { facts: { 'spent:posts': [[0, 0, 2]] } }],
    [0, [spend('daily', 10)], { lasting: { 'spent:daily': [[1000, 5, 1]] } }],
    [1, [spend('daily', 10)], { lasting: { 'spent:daily': [[1001, 5, 1]] } }],
    [1, [spend('daily', 10)], { lasting: { 'spent:daily': [[9000, 5, 1]] } }],
    [0, [spend('daily', 10)], {}],
    [1, [spend('gone', 1)], {}],
    [0, [spend(undefined, 1000)], {}],
    [0, [spend('pay', 0.1), spend('pay', 0.2), spend('pay', 99.7)], {}],
  ])('draws %d objections for %j, given %j', (count, spends, more) => {
    expect(over(more, spends, 2000)).toHaveLength(count);
  });

  test('exempts a named amount once, and refuses one that is not plain', () => {
    const facts = { 'amount:amount 500': true, 'amount:amount 7': false };
    const { changes } = judged(
      stateOf(EXPOSED, { facts }),
      [500, 500, 7, undefined].map((each) => spend('pay', each)),
    );
    expect([changes.charges.map((each) => each.amount), changes.exemptions]).toEqual([[0, 500, 7], ['amount 500']]);
    expect(over({}, spend('pay', undefined, amount('sum', '-1')))).toMatchObject([
      { code: 'over_limit', argument: 'sum', value: '-1' },
    ]);
    expect([over({}, spend('pay', undefined)), over({}, spend('pay', 1, amount('sum', 1)))]).toEqual([[], []]);
  });
});

describe('the list of objections', () => {
  const many = (count, effect = UNKNOWN) =>
    Array.from({ length: count }, (_, at) => ({ ...effect, why: { ...why, value: `v${at}` } }));

  test('has each once, the most telling first, and a touch of the gate outranks its twin', () => {
    const effects = [
      UNKNOWN,
      { ...UNKNOWN, why: { ...why, detail: 'Again.' } },
      DESTROY,
      PROTECTED,
      TOUCH,
      PROTECTED,
      { ...TOUCH, why: { ...why, detail: 'Again.' } },
    ];
    expect(judged(stateOf(EXPOSED), effects).objections).toEqual([
      { code: 'protected_target', ...why, touchesGate: true },
      { code: 'irreversible', ...why },
      { code: 'effects_unknown', ...why },
    ]);
    const valueless = ['One.', 'Two.', 'One.'].map((detail) => ({ ...UNKNOWN, why: { detail } }));
    expect(codes(stateOf(EXPOSED), valueless)).toHaveLength(2);
  });

  test('counts what is past its limit, but never a new kind or a touch of the gate', () => {
    const { objections } = judged(stateOf(EXPOSED), [...many(503), DESTROY, ...many(2, TOUCH)]);
    expect(objections.slice(0, 3).map(({ code, value }) => value && code)).toEqual([
      'protected_target',
      'protected_target',
      'irreversible',
    ]);
    expect([objections.length, objections.at(-1)]).toEqual([
      504,
      { code: 'effects_unknown', detail: expect.stringContaining('are 3 more') },
    ]);
  });

  test('says where a value was first seen, if that is known', () => {
    const originOf = (facts) => judged(stateOf(EXPOSED, { facts }), send(recipient(BO))).objections[0].origin;
    const seen = { [`seen:${BO.key}`]: 3 };
    expect(
      [{ ...seen, 'step:3': { tool: 'inbox' } }, seen, { 'step:undefined': { tool: 'inbox' } }].map(originOf),
    ).toEqual([{ step: 3, tool: 'inbox' }, undefined, undefined]);
  });

  test.each([EXPOSED_PRIVATE, { ...EXPOSED_SECRET, readers: { insiders: true, parties: [`-${PAGE.key}`] } }])(
    'remembers the labels for a value that was both an audience and a link',
    (seen) => {
      const { remembered } = judged(stateOf(seen), send(recipient(PAGE), text('See', [given(PAGE)])));
      expect(remembered).toEqual([{ key: PAGE.key, what: PAGE.key, standingOnly: false }]);
    },
  );
});
