import { expect, test } from 'vitest';
import {
  CLEAN,
  commonReaders,
  INSIDERS,
  includesReaders,
  isClean,
  join,
  joinAll,
  labelOfProvenance,
  leastTrusted,
  mayRead,
  PRIVATE,
  privacyOf,
  SECRET,
  UNKNOWN,
  UNTRUSTED,
} from '../../src/kernel/labels.ts';
import { onlyFor, RULES } from './support.ts';

const PARTIES = ['+ana', '+cy', '-bo', '-di'];
const SETS = [
  null,
  INSIDERS,
  onlyFor(),
  onlyFor('+ana'),
  onlyFor('-bo', '-di'),
  onlyFor('+ana', '-bo'),
  { insiders: true, parties: ['-bo'] },
];
const membersOf = (readers) => PARTIES.filter((party) => mayRead(readers, party));

test('readers are insiders, if the set says so, and those whom it lists', () => {
  expect(SETS.map((readers) => membersOf(readers).join(' '))).toEqual([
    '+ana +cy -bo -di',
    '+ana +cy',
    '',
    '+ana',
    '-bo -di',
    '+ana -bo',
    '+ana +cy -bo',
  ]);
});

test('sets of readers intersect and compare as their members do', () => {
  for (const one of SETS) {
    for (const other of SETS) {
      const both = membersOf(one).filter((party) => mayRead(other, party));
      expect(membersOf(commonReaders(one, other))).toEqual(both);
      expect(includesReaders(one, other)).toBe(both.length === membersOf(other).length);
    }
  }
  // A set that loses nobody stays the same object, so that no change of labels is logged.
  expect(commonReaders(SETS[3], INSIDERS)).toBe(SETS[3]);
});

test('a join keeps every doubt, and counts every secret', () => {
  expect(joinAll(RULES, [SECRET, UNKNOWN, SECRET, PRIVATE])).toEqual({ ...UNKNOWN, secrets: 2 });
  expect(join(RULES, PRIVATE, UNTRUSTED)).toEqual({ ...UNKNOWN, anySource: false });
  expect(join(RULES, PRIVATE, PRIVATE)).toEqual(PRIVATE);
  expect(join(RULES, UNKNOWN, CLEAN)).toBe(UNKNOWN);
  expect([CLEAN, PRIVATE, UNTRUSTED].map(isClean)).toEqual([true, false, false]);
  expect(privacyOf({ ...UNKNOWN, secrets: 1 })).toEqual(SECRET);
});

test('provenances rank by trust, then by their order, and an unknown one last', () => {
  const rules = {
    vocabulary: { provenances: ['web_page', 'trusted_user', 'mail', 'intranet'], trustedProvenances: ['intranet'] },
  };
  const order = ['trusted_user', 'intranet', 'system_policy', 'web_page', 'mail', 'rumour'];
  for (const [at, one] of order.entries()) {
    for (const other of order.slice(at))
      expect([leastTrusted(rules, one, other), leastTrusted(rules, other, one)]).toEqual([other, other]);
  }
  expect(leastTrusted(rules, 'rumour', 'hearsay')).toBe('rumour');
  expect(order.map((name) => labelOfProvenance(rules, name).untrusted)).toEqual([
    false,
    false,
    false,
    true,
    true,
    true,
  ]);
});
