import { describe, expect, test } from 'vitest';
import { apply, applyMarks, isOutrun, NO_CHANGES, noteDecided } from '../../src/kernel/changes.ts';
import { CLEAN, PRIVATE, SECRET, UNTRUSTED } from '../../src/kernel/labels.ts';
import {
  isAnythingMarked,
  labelOfOrigins,
  markContent,
  markSecretCopy,
  markUntrusted,
} from '../../src/kernel/marks.ts';
import { EXPOSED, EXPOSED_PRIVATE, EXPOSED_SECRET, judged, labelled, RULES, stateOf, written } from './support.ts';

/** Judges a call that leaves this behind, and lets it run. */
function ran(state, aftermath, more, how = apply) {
  how(RULES, state, judged(state, [], { aftermath, ...more }).changes, 9);
  return state;
}

const labelOf = (state, origin) => labelOfOrigins(RULES, state, [origin]);
const charged = (state, charges, now) => apply(RULES, state, { ...NO_CHANGES, charges }, now);

test('a call that leaves nothing changes nothing', () => {
  const state = stateOf(EXPOSED_SECRET, { facts: { 'unedited:': 'q' } });
  const { summary } = state;
  ran(state, { copies: { to: ['/w/b'], from: [labelled(PRIVATE)] } }, { carried: PRIVATE });
  apply(RULES, state, NO_CHANGES, 9);
  expect([written(state.facts), written(state.lasting), state.summary === summary]).toEqual([{}, {}, true]);
});

describe('spending', () => {
  test('adds up in one row for a conversation, and stays finite', () => {
    const state = stateOf();
    for (const now of [5, 5000]) charged(state, [{ budget: 'pay', amount: 30, calls: 1 }], now);
    expect(written(state.facts)).toEqual({ 'spent:pay': [[0, 60, 2]] });
    charged(state, Array(2).fill({ budget: 'pay', amount: Number.MAX_VALUE, calls: 0 }), 0);
    expect(written(state.facts)).toEqual({ 'spent:pay': [[0, Number.MAX_VALUE, 2]] });
  });

  test('over a period is kept in buckets that are dated at their end, and forgotten after it', () => {
    const state = stateOf();
    for (const now of [1, 11, 25, 20, 1010]) charged(state, [{ budget: 'daily', amount: 2, calls: 1 }], now);
    expect(written(state.lasting)).toEqual({
      'spent:daily': [
        [30, 2, 1],
        [20, 4, 2],
        [1010, 2, 1],
      ],
    });
  });

  test('uses up an exemption, and a second call that counted on it is outrun', () => {
    const state = stateOf(EXPOSED, { facts: { 'amount:a': true, 'amount:b': true } });
    const changes = { ...NO_CHANGES, exemptions: ['a'] };
    expect(isOutrun(RULES, state, changes, 0)).toBe(false);
    apply(RULES, state, changes, 0);
    expect(isOutrun(RULES, state, { ...changes, exemptions: ['a', 'b'] }, 0)).toBe(true);
    expect(isOutrun(RULES, state, { ...NO_CHANGES, charges: [{ budget: 'pay', amount: 101, calls: 0 }] }, 0)).toBe(
      true,
    );
  });

  test('waits, for a call that may yet be refused, though its marks do not', () => {
    const state = stateOf(EXPOSED, { facts: { 'unedited:': 'q' } });
    const charges = [{ budget: 'pay', amount: 1, calls: 1 }];
    applyMarks(RULES, state, { ...NO_CHANGES, charges, exemptions: ['a'], edits: true, planted: ['7'] }, 0);
    expect(written(state.facts)).toStrictEqual({ 'planted:7': true });
  });
});

test('sharing adds to the readers of a record, if they were known', () => {
  const state = stateOf(CLEAN, {
    facts: { 'record:a': { audience: ['+ana'], created: true }, 'record:b': { audience: null } },
  });
  ran(state, { shares: ['a', 'b', 'c'].map((record) => ({ record, parties: ['+ana', '-bo'] })) });
  expect(written(state.facts)).toEqual({ 'record:a': { audience: ['+ana', '-bo'], created: true } });
});

test.each([
  [PRIVATE, false],
  [EXPOSED, true],
])('under %j an edit counts, and memory is marked: %s', (seen, counts) => {
  const lasting = [
    { name: '/w/notes', before: 'old', isDownload: false },
    { name: '/w/page', before: null, isDownload: true },
  ];
  const state = ran(stateOf(seen, { facts: { 'unedited:': 'q' } }), { lasting, edits: true, writes: true });
  expect([state.summary.wrote, state.facts.get('unedited', '')]).toEqual([counts, counts ? undefined : 'q']);
  expect(written(state.lasting)).toEqual({
    'anyTainted:': true,
    'tainted:memory /w/page': { name: '/w/page', before: null, time: 9 },
    ...(counts && { 'tainted:memory /w/notes': { name: '/w/notes', before: 'old', time: 9 } }),
  });
});

test("an exposed sub-agent's write exposes its parent, and a further write by the parent costs no row", () => {
  const child = stateOf(CLEAN, { wrote: true, branches: ['a'], facts: { 'branch:a': UNTRUSTED } });
  expect(ran(child, { writes: true }).summary.seen).toEqual(UNTRUSTED);
  const parent = stateOf(EXPOSED, { wrote: true });
  const { summary } = parent;
  expect(ran(parent, { writes: true, edits: true }).summary).toBe(summary);
  expect(written(parent.facts)).toEqual({});
});

test('a store gives back the labels of handles here, and its privacy anywhere', () => {
  const state = ran(stateOf(), { stores: { name: 'notes' } }, { carried: EXPOSED_SECRET });
  ran(state, { stores: { name: 'notes' } }, { carried: PRIVATE });
  expect([undefined, 'other'].map((name) => labelOf(state, { kind: 'store', name }))).toEqual([
    EXPOSED_SECRET,
    EXPOSED_SECRET,
  ]);
  const later = stateOf(CLEAN, { lasting: written(state.lasting) });
  expect(['notes', 'other', undefined].map((name) => labelOf(later, { kind: 'store', name }))).toEqual([
    SECRET,
    CLEAN,
    CLEAN,
  ]);
  const unnamed = ran(stateOf(), { stores: {} }, { carried: PRIVATE });
  expect([unnamed.summary.stored, written(unnamed.lasting)]).toEqual([PRIVATE, {}]);
});

test.each([
  [EXPOSED_PRIVATE, PRIVATE],
  [EXPOSED, CLEAN],
])('a store written with %j in view is labelled %j', (seen, label) => {
  const state = ran(stateOf(seen), { stores: { name: 'notes' } });
  expect([labelOf(state, { kind: 'store', name: 'notes' }), state.summary.stored]).toEqual([label, undefined]);
});

test('a copy of a secret is one, and so is whatever leaves whole around it or inside it', () => {
  const state = ran(stateOf(), { copies: { to: ['/w/out/a'], from: [labelled(SECRET)] } });
  markSecretCopy(state, '/w/out/a/deeper');
  const secret = (whole) =>
    ['/w/out/a', '/w/out', '/w/out/a/b', '/w/out/b'].map(
      (path) => labelOf(state, { kind: 'copy', path, whole }).secrets,
    );
  expect([secret(false), secret(true)]).toEqual([
    [1, 0, 0, 0],
    [1, 1, 1, 0],
  ]);
  expect(labelOf(stateOf(), { kind: 'copy', path: '/w/out/a', whole: true })).toBe(CLEAN);
});

test('a marked file is untrusted with all below it and all its copies, until it is put back or cleared', () => {
  const state = stateOf();
  expect(isAnythingMarked(state)).toBe(false);
  for (const [name, before] of [
    ['/w/notes', 'old'],
    ['/w/notes', 'newer'],
    ['/w/clone', null],
    ['store:s', null],
  ])
    markUntrusted(state, { name, before, time: 9 });
  for (const [path, content] of [
    ['/w/notes', 'new'],
    ['/w/notes', 'old'],
    ['/w/other', 'plain'],
  ])
    markContent(state, path, content);
  const untrusted = (path, content) => labelOf(state, { kind: 'file', path, content }).untrusted;
  expect([
    untrusted('/w/notes', 'newer'),
    untrusted('/w/notes', null),
    untrusted('/w/clone', null),
    untrusted('/w/clone/a', 'x'),
    untrusted('/w/copy', 'new'),
  ]).not.toContain(false);
  expect([
    untrusted('/w/notes', 'old'),
    untrusted('/w/copy', 'old'),
    untrusted('/w/other', 'plain'),
    untrusted('/w/other', null),
  ]).not.toContain(true);
  const others = [
    { kind: 'branch', name: '/w/clone' },
    { kind: 'store', name: 's' },
    { kind: 'branch', name: 'main' },
  ];
  expect([isAnythingMarked(state), ...others.map((origin) => labelOf(state, origin).untrusted)]).toEqual([
    true,
    true,
    true,
    false,
  ]);
  expect(Object.keys(written(state.lasting)).filter((row) => row.startsWith('content'))).toEqual(['content:new']);
  state.lasting.put('tainted', 'memory /w/notes', undefined);
  expect(untrusted('/w/copy', 'new')).toBe(false);
});

test.each([
  ['find', CLEAN, { 'lookup:find': 2 }],
  ['find', EXPOSED, {}],
  [undefined, CLEAN, {}],
])('deciding the look-up %s under %j notes %j, and the recipients with no standing', (lookup, seen, noted) => {
  const state = stateOf();
  noteDecided(state, { lookup }, seen, ['bo']);
  expect(written(state.facts)).toEqual({ ...noted, 'unvouched:bo': true });
});
