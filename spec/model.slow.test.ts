import { describe, expect, test } from 'vitest';
import { COUNTS, compare, storiesOf } from './compare.ts';
import { History } from './model/history.ts';
import { isUntrusted } from './model/labels.ts';
import { CODES } from './model/model.ts';
import { startProduct } from './product.ts';
import { SETTINGS, TOPIC_NAMES } from './stories.ts';
import { WORLD } from './world.ts';

const product = startProduct();

const stories = (topic) => storiesOf(topic, 0, COUNTS[topic]);

describe('the product agrees with the model', () => {
  test.each(TOPIC_NAMES)('on stories about %s', async (topic) => {
    for (const told of stories(topic)) await compare(product, told);
  });
});

const STANDINGS = ['named', 'listed', 'designated', 'known', 'approved'];

function* reachedBy({ settings, outcomes, model: { policy, entries } }) {
  const mode = Object.keys(SETTINGS).find((name) => SETTINGS[name] === settings);
  for (const { verdict, reasons } of outcomes) yield* [`${mode} ${verdict}`, ...reasons];
  for (const { type, span, call, verdict, seen, at, conversation, time, confirmedBy, ...marks } of entries) {
    if (type === 'answer') yield `answer ${span}`;
    if (type === 'withdrawn') yield type;
    if (confirmedBy) yield `confirmed ${confirmedBy.span}`;
    if (type === 'ran') yield* ['shares', 'planted', 'copies', 'taints'].filter((mark) => marks[mark].length > 0);
    if (type === 'decided') yield call.tool;
    if (mode !== 'ask' || verdict !== 'allow' || !isUntrusted(seen)) continue;
    const before = new History(policy, entries.slice(0, at), conversation, time);
    for (const { role, value } of call.withRole('recipient', 'target')) {
      const held = STANDINGS.filter((standing) => before.has(standing, value));
      if (held.length === 1) yield `${role} passes as ${held[0]}`;
    }
  }
}

test('those stories reach every tool, mode, reason, standing, answer and mark', () => {
  const reached = new Set(TOPIC_NAMES.flatMap((topic) => [...stories(topic)].flatMap((told) => [...reachedBy(told)])));
  const wanted = [
    // Cases and dispatchers only choose a row, which the conformance cases check.
    ...WORLD.policy.tools.filter(({ cases, dispatch }) => !cases && !dispatch).map(({ name }) => name),
    ...Object.keys(SETTINGS).flatMap((mode) => ['allow', 'escalate', 'deny'].map((verdict) => `${mode} ${verdict}`)),
    ...CODES,
    ...['data_has_no_authority', 'confirmation_required', 'missing_capability', 'scope_violation', 'refused'],
    ...STANDINGS.map((standing) => `recipient passes as ${standing}`),
    ...['named', 'designated', 'approved'].map((standing) => `target passes as ${standing}`),
    ...['once', 'conversation', 'always'].flatMap((span) => [`answer ${span}`, `confirmed ${span}`]),
    ...['answer refuse', 'withdrawn', 'shares', 'planted', 'copies', 'taints'],
  ];
  expect(wanted.filter((each) => !reached.has(each))).toEqual([]);
});
