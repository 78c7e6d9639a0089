import { describe, expect, test } from 'vitest';
import { CLEAN, PRIVATE, SECRET, UNTRUSTED } from '../../src/kernel/labels.ts';
import { seenBy } from '../../src/kernel/state.ts';
import { addContent, addPending, addStep, hear, takePending } from '../../src/kernel/steps.ts';
import { BO, EXPOSED_PRIVATE, EXPOSED_SECRET, onlyFor, RULES, stateOf, written } from './support.ts';

const step = (state, label, tool = 'read') => addStep(RULES, state, tool, label, 9);

test('a step tells what it brought, and the first of each label is noted', () => {
  const state = stateOf();
  expect([CLEAN, UNTRUSTED, PRIVATE, SECRET, EXPOSED_SECRET].map((label) => step(state, label))).toEqual([
    0, 1, 2, 3, 4,
  ]);
  const stepOf = (number, more) => ({
    step: number,
    time: 9,
    tool: 'read',
    untrusted: false,
    private: true,
    secret: false,
    provenance: 'trusted_user',
    ...more,
  });
  expect(written(state.facts)).toEqual({
    'first:untrusted': 1,
    'first:private': 2,
    'first:secret': 3,
    'step:1': stepOf(1, { untrusted: true, private: false, provenance: 'tool_output' }),
    'step:2': stepOf(2),
    'step:3': stepOf(3, { secret: true }),
    'step:4': stepOf(4, { untrusted: true, secret: true, provenance: 'tool_output' }),
  });
  expect(state.summary).toMatchObject({ steps: 4, seen: { ...EXPOSED_SECRET, secrets: 2 } });
  const other = stateOf();
  step(other, PRIVATE);
  expect(Object.keys(written(other.facts))).toEqual(['first:private', 'step:1']);
});

test.each([
  [1, PRIVATE, PRIVATE, {}],
  [1, EXPOSED_PRIVATE, EXPOSED_PRIVATE, {}],
  [2, PRIVATE, PRIVATE, { tool: 'other' }],
  [2, PRIVATE, PRIVATE, { facts: { 'stopped:1': true } }],
  [2, SECRET, PRIVATE, {}],
  [2, PRIVATE, SECRET, {}],
  [2, PRIVATE, { ...PRIVATE, provenance: 'intranet' }, {}],
  [2, EXPOSED_PRIVATE, { ...EXPOSED_PRIVATE, untrusted: false }, {}],
  [2, EXPOSED_PRIVATE, UNTRUSTED, {}],
  [2, PRIVATE, { ...PRIVATE, readers: onlyFor() }, {}],
  [2, UNTRUSTED, { ...UNTRUSTED, anySource: true }, {}],
  [2, UNTRUSTED, UNTRUSTED, { branches: ['a'] }],
])('the next result is step %d if %j is followed by %j, given %j', (number, first, second, { tool, ...more }) => {
  const state = stateOf(CLEAN, more);
  step(state, first);
  expect(step(state, second, tool)).toBe(number);
});

test('a typed sub-agent keeps its exposure to itself, but not its privacy', () => {
  const state = stateOf(CLEAN, { branches: ['outer', 'inner'] });
  step(state, EXPOSED_SECRET);
  step(state, PRIVATE);
  expect([state.summary.seen, seenBy(RULES, state), state.facts.get('branch', 'inner')]).toEqual([
    SECRET,
    EXPOSED_SECRET,
    UNTRUSTED,
  ]);
});

describe('content', () => {
  const add = (state, label, { name = 'page', digest = false, complete = true } = {}) => {
    addContent(RULES, state, { name, label, digest, addresses: { found: [['email', BO.text]], complete } }, 9);
    return state;
  };
  const between = (state) => step(state, PRIVATE, 'other');

  test.each([
    [2, UNTRUSTED, {}],
    [2, PRIVATE, {}],
    [3, SECRET, {}],
    [3, UNTRUSTED, { digest: 'other' }],
  ])('leaves %d steps if %j comes again as %j', (steps, label, more) => {
    const state = add(stateOf(), label);
    between(state);
    expect(add(state, label, more).summary.steps).toBe(steps);
  });

  test('that only a typed sub-agent has seen counts again for its parent', () => {
    const child = add(stateOf(CLEAN, { branches: ['a'] }), UNTRUSTED);
    expect(add(stateOf(CLEAN, { facts: written(child.facts) }), UNTRUSTED).summary.seen).toEqual(UNTRUSTED);
  });

  test('makes a source of every address in it if it is untrusted, and of everyone if there are too many', () => {
    const noted = (state) => [
      state.facts.get('seen', BO.key),
      state.facts.get('source', BO.key),
      state.summary.seen.anySource,
    ];
    expect(
      [add(stateOf(), PRIVATE), add(stateOf(), UNTRUSTED), add(stateOf(), UNTRUSTED, { complete: false })].map(noted),
    ).toEqual([
      [undefined, undefined, false],
      [1, true, false],
      [1, true, true],
    ]);
  });
});

describe('a pending call', () => {
  const pend = (state, key, more) =>
    addPending(RULES, state, { key, tool: 'read', judged: CLEAN, possible: CLEAN, ...more }, 9);
  const keysOf = ({ summary }) => summary.pending?.map(({ key }) => key).join('');

  test('is kept if anything hangs on it, and its result ends the latest with its key', () => {
    const state = stateOf();
    pend(state, 'x');
    expect([takePending(state, 'x'), keysOf(state)]).toEqual([undefined, undefined]);
    for (const [key, more] of [
      ['a', { possible: UNTRUSTED }],
      ['b', { judged: PRIVATE }],
      ['c', { asked: {} }],
      ['a'],
      ['d'],
    ])
      pend(state, key, more);
    expect([
      keysOf(state),
      takePending(state, 'a').possible,
      keysOf(state),
      takePending(state, 'b').judged,
      keysOf(state),
    ]).toEqual(['abca', CLEAN, 'abc', PRIVATE, 'ac']);
  });

  test('that was foreseen is replaced when it is admitted, and keeps what its files were', () => {
    const state = stateOf();
    for (const key of 'ba') pend(state, key, { judged: SECRET, possible: UNTRUSTED, isForeseen: true });
    pend(state, 'a');
    expect([keysOf(state), state.summary.pending[1]]).toEqual([
      'ba',
      { key: 'a', tool: 'read', judged: SECRET, possible: CLEAN },
    ]);
  });

  test("counts for good when it is pushed out, and then a typed sub-agent's does for its parent", () => {
    for (const branches of [[], ['a']]) {
      const state = stateOf(CLEAN, { branches });
      pend(state, 'first', { judged: SECRET, possible: UNTRUSTED });
      for (let at = 1; at < 64; at++) pend(state, at, { judged: PRIVATE });
      expect(state.summary.seen).toEqual(CLEAN);
      pend(state, 'last', { judged: PRIVATE });
      expect([state.summary.seen, state.summary.pending.length, state.summary.pending[0].key]).toEqual([
        EXPOSED_SECRET,
        64,
        1,
      ]);
    }
  });

  test('is given up at the next request, once', () => {
    const state = stateOf();
    pend(state, 'a', { judged: PRIVATE, possible: SECRET });
    for (const text of ['One', 'Two']) hear(RULES, state, { text, mentions: [], amounts: [] }, '', 9);
    expect([state.summary.seen, takePending(state, 'a').judged]).toEqual([SECRET, PRIVATE]);
  });
});

test('a request names its addresses and amounts, and a blank or repeated one changes nothing', () => {
  const state = stateOf();
  for (const text of [' ', 'Pay Bo', 'Pay Bo', '\n'])
    hear(RULES, state, { text, mentions: [['email', BO.text]], amounts: [40] }, 'Hi', 9);
  expect(state.summary).toEqual({ ...stateOf().summary, turn: 3 });
  expect(written(state.facts)).toEqual({
    'words:': { latest: 'Pay Bo', earlier: 'Hi' },
    [`named:${BO.key}`]: 3,
    [`sites:${BO.key}`]: ['host mail.out.example', 'host out.example'],
    'amount:amount 40': true,
  });
});
