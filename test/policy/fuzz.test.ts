import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { createGate } from '../../src/gate/create.ts';
import { loadPolicy } from '../../src/policy/load.ts';
import { checkSpawn } from '../../src/spawn/check.ts';
import { segmentsMatch, wildcard } from '../../src/values/pattern.ts';
import { ROOT, scratch } from '../support/cli.ts';
import { fuzzing } from '../support/fuzz.ts';
import { damagedData, damagedText } from '../support/mutations.ts';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const SAMPLES = [
  ...['docs/policy.md', 'docs/spawn.md'].flatMap((page) => read(page).match(/(?<=```yaml\n)[^`]*/g)),
  ...['filesystem', 'slack', 'playwright-signed-in'].map((pack) => read(`packs/${pack}.yaml`)),
];
const texts = fc.oneof(damagedText(SAMPLES), damagedData(SAMPLES.map((text) => parse(text, { merge: true }))));

test('a damaged policy names its line, or loads as rules that the gate can apply', async () => {
  const cwd = scratch();
  const outcomes = new Set();
  const judge = async (text) => {
    writeFileSync(join(cwd, 'tidegate.yaml'), text);
    let policy = null;
    try {
      policy = loadPolicy({ policy: join(cwd, 'tidegate.yaml') });
    } catch ({ code, message }) {
      expect([code, message]).toEqual(['invalid_policy', expect.stringMatching(/tidegate\.yaml:\d+: /)]);
      expect(() => loadPolicy({ cwd })).toThrow(message);
      return void outcomes.add('refused');
    }
    outcomes.add('loaded');
    expect(checkSpawn(loadPolicy({ cwd }), { tools: ['fs.read', 'web.fetch'], guarded: false }).decision).toBe(
      'refused',
    );
    const gate = await createGate({ policy, cwd, onWarning() {} });
    const conversation = gate.conversation();
    await conversation.absorb('page', ['untrusted_input', 'private_data']);
    for (const { name, server, row } of policy.tools.slice(-3)) {
      const args = Object.fromEntries(Object.keys(row.args).map((key) => [key, 'a']));
      expect((await conversation.preview({ tool: name, server, args })).fault).toBeUndefined();
    }
    expect((await conversation.preview({ tool: 'mystery', args: {} })).verdict).not.toBe('allow');
    await gate.close();
  };
  await fc.assert(fc.asyncProperty(texts, judge), fuzzing(1, 60));
  expect(outcomes).toEqual(new Set(['refused', 'loaded']));
});

test('no pattern looks at a character more often than the pattern is long', () => {
  const letters = (...units) => fc.array(fc.constantFrom(...units), { minLength: 1, maxLength: 60, size: 'max' });
  fc.assert(
    fc.property(letters('a', 'a', 'b', '**'), letters('a', 'a', 'a', 'b'), (pattern, path) => {
      let looks = 0;
      const watched = new Proxy(path, {
        get(items, key) {
          if (key !== 'length') looks++;
          return items[key];
        },
      });
      expect(segmentsMatch(pattern, watched)).toBe(wildcard(pattern.join(''), path.join('')));
      expect(looks).toBeLessThanOrEqual(pattern.length * path.length);
    }),
    fuzzing(1, 300),
  );
});
