import { expect, test } from 'vitest';
import { matcherOf, rulesFor } from '../../src/adapters/sandbox/rules.ts';
import { profileFor } from '../../src/adapters/sandbox/seatbelt.ts';
import { loadPolicy } from '../../src/policy/load.ts';
import { scratch } from '../support/cli.ts';

const rules = () => rulesFor({ policy: loadPolicy(), cwd: scratch(), home: scratch() });

test('patterns match whole names, in any case, and all below them', () => {
  const matches = matcherOf(['.env', '*.pem', '/a/**/b']);
  expect(['/x/.ENV', '/x/k.pem/y', '/a/b', '/a/1/2/b/c'].every(matches)).toBe(true);
  expect(['/x/a.env', '/x/kxpem', '/x/a/b'].some(matches)).toBe(false);
  expect(matcherOf([])('/x')).toBe(false);
});

test('the Seatbelt profile denies by default, never allows the network, and ends with the secrets', () => {
  const profile = profileFor(rules(), { secret: [], readOnly: [] }, []);
  const actions = profile.match(/^\((?:allow|deny) .*/gm);
  expect([actions.at(0), actions.at(-1)]).toEqual(['(deny default)', '(deny file-read-data file-write*']);
  expect(actions.join()).not.toMatch(/network|system-socket/);
});

test("a folder's name stays text in the profile", () => {
  const profile = profileFor(
    { ...rules(), workspace: ['/w")) (allow network*) \\'] },
    { secret: [], readOnly: [] },
    [],
  );
  expect(profile).toContain('(subpath "/w\\")) (allow network*) \\\\")');
});
