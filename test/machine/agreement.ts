import { expect } from 'vitest';
import { MISSING_CAPABILITY, REASON_OF } from '../../src/machine/heads.ts';
import { createMachine } from '../../src/machine/machine.ts';
import { vocabularyOf } from '../../src/machine/vocabulary.ts';
import { OBJECTIONS, seededBundles } from './bundles.ts';

/** Every evaluator gives the reference's ruling, on bundles that reach every verdict and every reason. */
export function expectAgreement(policy, count, seed) {
  const reference = createMachine(policy, 'reference');
  const others = ['sparse', 'dense', 'both'].map((name) => [name, createMachine(policy, name)]);
  const verdicts = { allow: 0, escalate: 0, deny: 0 };
  const reasons = new Set();
  for (const bundle of seededBundles(vocabularyOf(policy), count, seed)) {
    const expected = reference.decide(bundle);
    const text = JSON.stringify(expected);
    for (const [name, machine] of others) {
      const ruling = machine.decide(bundle);
      // The deep comparison is far slower than a decision, so it runs only to show a difference.
      if (JSON.stringify(ruling) !== text) expect(ruling, `${name} on ${JSON.stringify(bundle)}`).toEqual(expected);
    }
    verdicts[expected.verdict]++;
    for (const reason of expected.reasons) reasons.add(reason);
  }
  for (const [verdict, times] of Object.entries(verdicts)) expect(times / count, verdict).toBeGreaterThanOrEqual(0.15);
  expect(reasons).toEqual(new Set([MISSING_CAPABILITY, ...Object.values(REASON_OF), ...OBJECTIONS]));
}
