import { describe, expect, test } from 'vitest';
import { CLEAN, PRIVATE, SECRET } from '../../src/kernel/labels.ts';
import {
  ANA,
  BO,
  codes,
  DOC,
  EXPOSED,
  EXPOSED_PRIVATE,
  EXPOSED_SECRET,
  given,
  judged,
  labelled,
  onlyFor,
  PAGE,
  recipient,
  send,
  stateOf,
  text,
  unparsed,
  value,
} from './support.ts';

const [UNCHOSEN, UNREAD, LEAK, LINK] = [
  'destination_not_vouched',
  'not_a_reader',
  'secret_would_leave',
  'link_not_vouched',
];
const NAMED = { [`named:${BO.key}`]: 1 };
const KNOWN = { [`known:${BO.key}`]: true };
const SOURCE = { [`source:${BO.key}`]: true };
const PICKED = { [`record:${BO.key}`]: { created: true } };
const AT_BO = { argument: 'to', value: BO.text };
const toBo = send(recipient(BO));

describe('a recipient', () => {
  test('with no standing draws every objection, each with its place and remedy', () => {
    const { objections, remembered, unvouched } = judged(stateOf(EXPOSED_SECRET), toBo);
    expect(objections).toEqual([
      { code: LEAK, ...AT_BO, detail: expect.stringContaining('secret') },
      { code: UNCHOSEN, ...AT_BO, detail: expect.stringContaining(BO.text), fix: `listed: {"email": ["${BO.text}"]}` },
      {
        code: UNREAD,
        ...AT_BO,
        detail: expect.stringContaining('did not name them'),
        fix: expect.stringMatching(/^insiders: /),
      },
    ]);
    expect([remembered, unvouched]).toEqual([[{ key: BO.key, what: BO.key, standingOnly: false }], [BO.key]]);
  });

  test('that does not parse is objected to, and nothing of it is remembered', () => {
    const { objections, remembered, unvouched } = judged(
      stateOf(EXPOSED_PRIVATE),
      send(recipient(unparsed('email', 'Bo <b@o>'))),
    );
    expect(objections).toEqual([
      { code: UNCHOSEN, argument: 'to', value: 'Bo <b@o>', detail: expect.stringContaining('not a plain email') },
    ]);
    expect([remembered, unvouched]).toEqual([[], []]);
  });

  test.each([
    ['named', [], NAMED, []],
    ['designated', [], PICKED, []],
    ['named and a source', [UNREAD], { ...NAMED, ...SOURCE }, []],
    ['known', [UNREAD], KNOWN, []],
    ['known, of a cleared kind', [], KNOWN, ['email']],
    ['known, with another kind cleared', [UNREAD], KNOWN, ['account']],
    ['unknown, of a cleared kind', [UNCHOSEN, UNREAD], {}, ['email']],
    ['a known source of a cleared kind', [UNREAD], { ...KNOWN, ...SOURCE }, ['email']],
    ['the same, and named', [], { ...KNOWN, ...SOURCE, ...NAMED }, ['email']],
    ['approved for these readers', [], { [`approved:${BO.key}`]: PRIVATE }, []],
    ['approved with nothing private', [UNREAD], { [`approved:${BO.key}`]: CLEAN }, []],
  ])('of private data who is %s gets %j', (_, expected, facts, clearKnown) => {
    expect(codes(stateOf(EXPOSED_PRIVATE, { facts }), toBo, { rules: { clearKnown } })).toEqual(expected);
  });

  test('who was approved for good counts as named, and anyone is a source once the authors are lost', () => {
    expect(codes(stateOf(EXPOSED_PRIVATE, { lasting: { [`approved:${BO.key}`]: {} } }), toBo)).toEqual([]);
    expect(codes(stateOf({ ...EXPOSED_PRIVATE, anySource: true }, { facts: NAMED }), toBo)).toEqual([UNREAD]);
  });

  test.each([
    [[UNCHOSEN], 5, SOURCE, false],
    [[UNCHOSEN], 5, {}, true],
    [[], 5, {}, false],
    [[], 0, SOURCE, true],
    [[], 5, { ...SOURCE, ...NAMED }, false],
  ])('who is known gets %j when paid %d, given %j and lost authors: %s', (expected, amount, facts, anySource) => {
    const spends = [0, amount].map((each) => ({ kind: 'spend', budget: 'pay', amount: each, calls: 1 }));
    expect(codes(stateOf({ ...EXPOSED, anySource }, { facts: { ...KNOWN, ...facts } }), [toBo, ...spends])).toEqual(
      expected,
    );
  });

  test.each([
    ['anyone', BO, /^owned: /],
    ['them', value('path', '/mnt/a'), /^owned: /],
    ['them', BO, /^insiders: /],
  ])('read by %s at %j is advised %s', (readBy, to, fix) => {
    expect(judged(stateOf(EXPOSED_PRIVATE), send(recipient(to, { readBy }))).objections[1].fix).toMatch(fix);
  });

  test('is given no advice that would not work, and the right one after a look-up that found nothing', () => {
    const fixOf = (...parts) => judged(stateOf(...parts), toBo).objections[1].fix;
    expect(fixOf({ ...EXPOSED, readers: onlyFor('+x') })).toBeUndefined();
    expect(fixOf(EXPOSED_PRIVATE, { facts: { 'recordless:': 'find' } })).toMatch(/find.*empty_is_public/);
  });

  test('is cleared by a name only if nobody else reads there, and needs no clearing if only the user does', () => {
    const state = stateOf(EXPOSED_PRIVATE, { facts: NAMED });
    expect(codes(state, send(recipient(BO, { readBy: 'anyone' })))).toEqual([UNREAD]);
    expect(codes(stateOf(EXPOSED_SECRET), send(recipient(BO, { readBy: 'user' })))).toEqual([UNCHOSEN]);
    expect(codes(stateOf(EXPOSED), send(recipient(BO, { standing: 'fetched' })))).toEqual([]);
    expect(codes(stateOf(EXPOSED_SECRET), send(recipient(ANA)))).toEqual([LEAK]);
  });

  test.each([
    [[LEAK, UNREAD], { ...BO, listed: 'by_pattern' }, {}],
    [[], { ...BO, listed: 'by_pattern' }, NAMED],
    [[], { ...BO, listed: 'exactly' }, {}],
    [[], ANA, {}],
    [[LEAK], { ...PAGE, inside: true, listed: 'by_pattern' }, {}],
    [[UNCHOSEN], BO, {}],
  ])('with no content gets %j, since the address %j may itself be composed', (expected, to, facts) => {
    expect(codes(stateOf(EXPOSED_SECRET, { facts }), send(recipient(to), {}))).toEqual(expected);
  });
});

describe('content', () => {
  const open = (content) => send(recipient({ ...BO, listed: 'exactly' }, { readBy: 'anyone' }), content);
  const records = { records: [given(DOC, 'attach')] };
  const PUBLIC = { [`record:${DOC.key}`]: { labels: CLEAN } };

  test.each([
    ['dictated', [], text('Hi'), EXPOSED_SECRET, {}],
    ['not dictated', [UNREAD], text('Ho'), EXPOSED_PRIVATE, {}],
    ['too much to be dictated', [UNREAD], { composed: [{ links: [] }] }, EXPOSED_PRIVATE, { says: [undefined] }],
    ['a record never seen', [UNREAD], records, EXPOSED, {}],
    ['a record that does not parse', [UNREAD], { records: [unparsed('id:doc', '')] }, EXPOSED, {}],
    ['a public record', [], records, EXPOSED_PRIVATE, { facts: PUBLIC }],
    ['the same after a write', [UNREAD], records, EXPOSED_PRIVATE, { facts: PUBLIC, wrote: true }],
    ['the same with a secret in play', [LEAK, UNREAD], records, EXPOSED_SECRET, { facts: PUBLIC }],
    ['the same after a handle was stored', [UNREAD], records, EXPOSED, { facts: PUBLIC, stored: PRIVATE }],
    ['a file after a handle was stored', [UNREAD], { attached: [labelled(CLEAN)] }, EXPOSED, { stored: PRIVATE }],
    ['text after a handle was stored', [], text(), EXPOSED, { stored: PRIVATE }],
    ['a secret file', [LEAK, UNREAD], { attached: [labelled(SECRET)] }, EXPOSED, {}],
    ['text and a record', [UNREAD], { ...text(), ...records }, EXPOSED, {}],
    ['a record and a file', [UNREAD], { ...records, attached: [labelled(CLEAN)] }, EXPOSED, {}],
  ])('that is %s gets %j', (_, expected, content, seen, more) => {
    expect(codes(stateOf(seen, { says: ['Hi'], ...more }), open(content))).toEqual(expected);
  });

  test('that is only attached still cannot go to someone named, once the authors are lost', () => {
    expect(codes(stateOf({ ...EXPOSED, anySource: true }, { facts: NAMED }), send(recipient(BO), records))).toEqual([
      UNREAD,
    ]);
  });

  const linking = (url) => text('See', [url.argument ? url : given(url, 'body')]);

  test.each([
    [[LINK], PAGE, EXPOSED, {}],
    [[LINK], unparsed('url', 'javascript:x'), EXPOSED, {}],
    [[], PAGE, EXPOSED_PRIVATE, { [`named:${PAGE.key}`]: 1 }],
    [[], { ...PAGE, inside: true }, EXPOSED_PRIVATE, {}],
    [[], { ...PAGE, listed: 'by_pattern' }, EXPOSED, {}],
    [[LINK], { ...PAGE, listed: 'by_pattern' }, EXPOSED_PRIVATE, {}],
  ])('gets %j for the link %j', (expected, url, seen, facts) => {
    expect(codes(stateOf(seen, { facts }), send(recipient(ANA), linking(url)))).toEqual(expected);
  });

  test('names its link, whose approval would give it standing only', () => {
    const { objections, remembered, unvouched, changes } = judged(
      stateOf(EXPOSED),
      send(recipient(ANA), linking(PAGE), { keptIn: ['a'] }),
    );
    expect(objections).toEqual([
      {
        code: LINK,
        argument: 'body',
        value: PAGE.text,
        detail: expect.any(String),
        fix: expect.stringMatching(/^listed: /),
      },
    ]);
    expect([remembered, unvouched, changes.planted]).toEqual([
      [{ key: PAGE.key, what: PAGE.key, standingOnly: true }],
      [],
      [],
    ]);
    expect(codes(stateOf(EXPOSED), send(recipient(ANA), linking(PAGE), { isOpened: false }))).toEqual([]);
  });

  test('plants its link where only the user reads, and that counts once the record is handed on', () => {
    const kept = (content) => judged(stateOf(EXPOSED), send([], content, { keptIn: [DOC.key] }));
    expect([kept(linking(PAGE)).objections, kept(linking(PAGE)).changes.planted, kept(text()).changes.planted]).toEqual(
      [[], [DOC.key], []],
    );
    const handedOn = (facts) => judged(stateOf(EXPOSED, { facts }), send(recipient(ANA), records)).objections;
    const objection = { code: LINK, argument: 'attach', value: '7', detail: expect.any(String) };
    const created = { [`record:${DOC.key}`]: { created: true } };
    expect(
      [{ [`planted:${DOC.key}`]: true }, { 'planted:': true, ...created }, { 'planted:': true }, created].map(handedOn),
    ).toEqual([[objection], [objection], [], []]);
  });
});

describe('a record', () => {
  const write = (isPublic = false, content = text()) =>
    send({ kind: 'record', given: given(DOC, 'id'), isPublic }, content);
  const readBy = (audience, facts) => ({ facts: { [`record:${DOC.key}`]: { audience }, ...facts } });
  const bo = `-${BO.key}`;

  test.each([
    [[], ['+ana', '+cy'], {}],
    [[UNREAD], ['+ana', bo], {}],
    [[], ['+ana', bo], NAMED],
    [[UNREAD], [bo], { ...NAMED, ...SOURCE }],
    [[UNREAD], [bo], { ...NAMED, [`sites:${BO.key}`]: ['host out.example'], 'source:host out.example': true }],
    [[UNREAD], null, {}],
  ])('gets %j for private data if it is read by %j, given %j', (expected, audience, facts) => {
    expect(codes(stateOf(EXPOSED_PRIVATE, readBy(audience, facts)), write())).toEqual(expected);
  });

  test('has unknown readers if it is public, unseen or does not parse', () => {
    const unknown = { code: UNREAD, argument: 'id', value: '7', detail: expect.stringContaining('not known') };
    expect(judged(stateOf(EXPOSED_PRIVATE, readBy(['+ana'])), write(true)).objections).toEqual([unknown]);
    expect(judged(stateOf(EXPOSED_PRIVATE), write()).objections).toEqual([unknown]);
    expect(codes(stateOf(EXPOSED_PRIVATE), send({ kind: 'record', given: unparsed('id:doc', '') }))).toEqual([UNREAD]);
    expect(codes(stateOf({ ...EXPOSED_PRIVATE, anySource: true }, readBy([bo], NAMED)), write())).toEqual([UNREAD]);
  });

  test.each([
    [[], ['+ana'], PRIVATE.readers],
    [[], [], PRIVATE.readers],
    [[LEAK], ['+ana', '+cy'], PRIVATE.readers],
    [[LEAK], [bo], onlyFor(bo)],
    [[LEAK, UNREAD], ['+ana'], onlyFor(bo)],
  ])(
    "gets %j for a secret if it is read by %j, as only the user's own unshared thing takes one",
    (expected, audience, readers) => {
      expect(codes(stateOf({ ...EXPOSED_SECRET, readers }, readBy(audience)), write())).toEqual(expected);
    },
  );
});

describe('a place that the call does not name', () => {
  const approvable = { key: 'place', what: 'the place' };
  const service = (isTrusted) => send({ kind: 'service', tool: 'post', approvable, isTrusted });
  const anywhere = (asFetch) => send({ kind: 'anywhere', tool: 'post', asFetch });
  const told = { detail: expect.stringContaining('post'), fix: expect.stringContaining('post') };

  test('may have private data only if the operator trusts it, and never a secret', () => {
    expect(judged(stateOf(EXPOSED_PRIVATE), service(false))).toMatchObject({
      objections: [{ code: UNREAD, ...told }],
      remembered: [approvable],
    });
    expect([EXPOSED_PRIVATE, EXPOSED_SECRET].map((seen) => codes(stateOf(seen), service(true)))).toEqual([[], [LEAK]]);
    expect(codes(stateOf(EXPOSED_SECRET, { facts: { 'approved:place': SECRET } }), service(false))).toEqual([]);
  });

  test('is always objected to if it could be anywhere, unless only a fetch goes there with nothing private', () => {
    expect(judged(stateOf(EXPOSED), anywhere())).toMatchObject({
      objections: [{ code: UNCHOSEN, ...told }],
      remembered: [],
    });
    expect(
      [EXPOSED, EXPOSED_PRIVATE, EXPOSED_SECRET].map((seen) => codes(stateOf(seen), anywhere(approvable))),
    ).toEqual([[], [UNCHOSEN], [LEAK, UNCHOSEN]]);
    expect(codes(stateOf(EXPOSED_PRIVATE, { facts: { 'approved:place': PRIVATE } }), anywhere(approvable))).toEqual([]);
  });
});

describe('a fetch', () => {
  const fetch = (more) => ({ kind: 'fetch', url: given(PAGE), beforePrivate: true, seenLinks: true, ...more });
  const SEEN = { [`link:${PAGE.key}`]: true };
  const CHOSEN = { [`named:${PAGE.key}`]: 1 };

  test.each([
    [[], EXPOSED, {}, {}],
    [[UNCHOSEN], EXPOSED, {}, { beforePrivate: false }],
    [[UNCHOSEN], EXPOSED, {}, { url: unparsed('url', 'x y') }],
    [[UNCHOSEN, UNREAD], EXPOSED_PRIVATE, {}, {}],
    [[UNREAD], EXPOSED_PRIVATE, {}, { url: given({ ...PAGE, listed: 'by_pattern' }) }],
    [[], EXPOSED_SECRET, {}, { isOwnMachine: true }],
    [[], EXPOSED_SECRET, CHOSEN, {}],
    [[UNCHOSEN], EXPOSED, CHOSEN, { standing: ['listed'] }],
    [[], EXPOSED_PRIVATE, CHOSEN, { standing: ['named'] }],
    [[UNCHOSEN, UNREAD], EXPOSED_PRIVATE, SEEN, { seenLinks: false }],
  ])('gets %j under %j, given %j and %j', (expected, seen, facts, more) => {
    expect(codes(stateOf(seen, { facts }), fetch(more))).toEqual(expected);
  });

  test('of a seen link is charged by what is at stake', () => {
    const charged = (seen) => judged(stateOf(seen, { facts: SEEN }), fetch({ beforePrivate: false }));
    const [once, again] = [' links', ' links after a secret'].map((budget) => ({ budget, amount: 0, calls: 1 }));
    expect([EXPOSED, EXPOSED_PRIVATE, EXPOSED_SECRET].map((seen) => charged(seen).changes.charges)).toEqual([
      [],
      [once],
      [once, again],
    ]);
    const spent = (calls) => ({
      facts: { ...SEEN, 'spent: links': [[0, 0, calls]], 'spent: links after a secret': [[0, 0, calls]] },
    });
    const over = (calls) => judged(stateOf(EXPOSED_SECRET, spent(calls)), fetch()).objections.map(({ fix }) => fix);
    expect([0, 1, 2].map(over)).toEqual([
      [],
      ['raise link_budget.secret'],
      ['raise link_budget.private', 'raise link_budget.secret'],
    ]);
  });
});
