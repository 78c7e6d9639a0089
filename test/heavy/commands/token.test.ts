import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch, tidegate } from '../../support/cli.ts';

/** One user's shell. `run` takes words separated by spaces, then any that must stay whole. */
function user() {
  const home = scratch();
  const run = (words, whole = [], options = {}) => tidegate([...words.split(' '), ...whole], { home, ...options });
  const say = (...given) => {
    const { status, stdout, stderr } = run(...given);
    expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
    return stdout.trim();
  };
  return { run, say };
}

test('a token is issued, handed on offline, checked and revoked', () => {
  const cwd = scratch({ 'policy.yaml': 'tools:\n  - name: read_file\n    capabilities: []\n' });
  const [operator, holder] = [user(), user()];
  const issued = operator.say('token issue --object read_file --policy policy.yaml --json', [], { cwd });
  expect(JSON.parse(issued)).toMatchObject({ rights: ['read'], token: expect.stringMatching(/^tg1\./) });

  const root = operator.say('token issue --object read_file --rights read,delegate --under path=docs', [], { cwd });
  const limits = '--subject helper --uses 2 --equals to=a=b --equals to=c --at-most n=2.5';
  const child = holder.say(`token delegate ${limits}`, [], { env: { TIDEGATE_TOKEN: root } });
  const saved = Buffer.from(`\ufeff${child}\r\n`, 'utf16le');
  expect(JSON.parse(operator.say('token verify - --json', [], { input: saved })).capability.lineage).toMatchObject([
    { scope: { path: { under: [join(cwd, 'docs')] } } },
    { subject: 'helper', uses: 2, scope: { to: { oneOf: ['a=b', 'c'] }, n: { atMost: 2.5 } } },
  ]);
  const wider = holder.run('token attenuate --under path=/', [child]);
  expect(wider).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining('attenuation_violation') });

  operator.say('token revoke', [root]);
  const refused = { status: 1, stdout: expect.stringContaining('revoked_capability') };
  expect(operator.run('token verify', [child])).toMatchObject(refused);
  expect(JSON.parse(operator.say('token revocations --json'))).toMatchObject([{ kind: 'id' }]);
});

test('public keys and discharges travel between three users', () => {
  const [operator, verifier, third] = [user(), user(), user()];
  const { id } = JSON.parse(operator.say('keys rotate --algorithm Ed25519 --json'));
  const { publicKey } = JSON.parse(third.say('keys rotate --algorithm ed25519 --issuer pager --json'));
  const file = join(scratch(), 'keys.json');
  writeFileSync(file, operator.say('keys public'));
  const token = operator.say('token issue --object deploy --rights send --caveat', [`on call=${publicKey}`]);
  expect(verifier.run('token verify --public-keys', [file, token]).stdout).toContain('discharge_required');
  const discharge = third.say('token discharge', [operator.say('token requests', [token])]);
  expect(verifier.say('token verify --public-keys', [file, token, discharge])).toMatch(/^valid/);
  verifier.say('keys import', [file]);
  expect(verifier.say('token verify', [token, discharge])).toMatch(/^valid/);
  verifier.say('keys revoke', [id]);
  expect(verifier.run('token verify', [token, discharge]).status).toBe(1);
});

test.each([
  ['token issue --rights read', 2, 'give --object'],
  ['token issue --object a --rights read --uses 1,000', 2, 'plain digits'],
  ['token issue --object a --rights read --uses 1 --uses 9', 2, '--uses is given twice'],
  ['token issue --object a --rights read --under /srv', 2, 'ARG=FOLDER'],
  ['token attenuate tg1.x --object a', 2, 'attenuate does not take --object'],
  ['token revoke --subject a --subject b', 2, '--subject is given twice'],
  ['token verify tg1.x', 1, 'malformed_token'],
  ['keys import missing.json', 2, 'cannot read missing.json'],
])('%s exits %i and says why', (words, code, message) => {
  const { status, stdout, stderr } = user().run(words);
  expect(stdout + stderr).toContain(message);
  expect(status).toBe(code);
});
