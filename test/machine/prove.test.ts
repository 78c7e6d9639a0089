import { afterAll, describe, expect, test } from 'vitest';
import { prove } from '../../src/machine/proof/prove.ts';
import { startZ3 } from '../../src/machine/proof/solver.ts';
import { scratch, tidegate } from '../support/cli.ts';
import { CLASSIC, compiled } from './bundles.ts';
import { expectCounterExample, mutantsOf } from './mutants.ts';

const z3 = await startZ3();
afterAll(() => z3.close());

describe('tidegate prove', () => {
  test('proves the classic pack when given no policy', () => {
    const { status, stdout } = tidegate(['prove', '--json']);
    const report = JSON.parse(stdout);
    expect(status).toBe(0);
    expect(report).toMatchObject({ proved: true, columns: 48 });
    expect(report.claims.map(({ status, name }) => `${status}: ${name}`)).toEqual([
      "proved: one capability's circuit",
      "proved: one confirmation's circuit",
      'proved: the pooling step',
      'proved: the verdict',
      'proved: the reasons',
      'proved: the trace',
      'proved: no capability means deny',
      'proved: evidence from two capabilities never combines',
      'proved: an added capability never takes an allow away',
      'proved: untrusted provenance never drives a side effect unconfirmed',
      'proved: deny beats escalate',
      'proved: exactly one logit wins',
    ]);
  });

  test.each([
    [['--policy', 'broken.yaml'], 'broken.yaml'],
    [['broken.yaml'], 'name a policy with --policy'],
  ])('%j is bad input, and never a proof of something else', (args, message) => {
    const { status, stdout, stderr } = tidegate(['prove', ...args], { cwd: scratch({ 'broken.yaml': 'tols: []' }) });
    expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
    expect(stderr).toContain(message);
  });
});

// A sample: the heavy suite tries mutants of every head and gate.
describe('a changed weight', () => {
  const { words, circuit } = compiled(CLASSIC);
  const mutants = mutantsOf(circuit);

  test.each(['head object: one object passes for another', 'gate authority: a higher bias'])(
    'gives a counter-example: %s',
    (name) => expectCounterExample(z3, words, mutants.get(name)),
  );

  test('that is not an integer is refused', async () => {
    const logits = { ...circuit.logits, allow: { weights: [], bias: 0.5 } };
    await expect(prove(z3, words, { ...circuit, logits }).next()).rejects.toThrow('0.5 is not an integer');
  });
});
