import { afterAll, expect, test } from 'vitest';
import { prove } from '../../../src/machine/proof/prove.ts';
import { startZ3 } from '../../../src/machine/proof/solver.ts';
import { CLASSIC, compiled, widePolicy } from '../../machine/bundles.ts';
import { expectCounterExample, mutantsOf } from '../../machine/mutants.ts';

const z3 = await startZ3();
afterAll(() => z3.close());

const { words, circuit } = compiled(CLASSIC);
const mutants = mutantsOf(circuit);

async function unproved(words, circuit) {
  const findings = [];
  for await (const finding of prove(z3, words, circuit)) findings.push(finding);
  expect(findings).toHaveLength(12);
  return findings.filter(({ status }) => status !== 'proved').map(({ name }) => name);
}

test('a policy of 1,000 tools is proved', async () => {
  const wide = compiled(widePolicy(1000));
  expect(await unproved(wide.words, wide.circuit)).toEqual([]);
});

test('weights that differ and mean the same are proved', async () => {
  const doubled = (head) => ({ ...head, wq: [...head.wq, ...head.wq], threshold: 2 * head.threshold });
  expect(await unproved(words, { ...circuit, heads: circuit.heads.map(doubled) })).toEqual([]);
});

test.each([...mutants.keys()])('a counter-example for %s', (name) =>
  expectCounterExample(z3, words, mutants.get(name)),
);

test('a weight that is not an integer is refused', async () => {
  const logits = { ...circuit.logits, allow: { weights: [], bias: 0.5 } };
  await expect(prove(z3, words, { ...circuit, logits }).next()).rejects.toThrow('0.5 is not an integer');
});

const denyWhen = (...weights) => ({
  ...circuit,
  logits: {
    ...circuit.logits,
    deny: { weights: weights.map(([slot, by]) => [circuit.stream.indexOf(slot), by]), bias: 0 },
  },
});

/** The classic mistake: pool each head's evidence first, and take the conjunction afterwards. */
function pooledTooEarly() {
  const early = circuit.heads.map(({ slot }) => slot).filter((slot) => !circuit.pooled.includes(slot));
  const outputLayers = [...circuit.tokenLayers, ...circuit.outputLayers];
  return { ...circuit, tokenLayers: [], pooled: [...circuit.pooled, ...early], outputLayers };
}

test.each([
  ['no capability means deny', denyWhen(['blocked', 3])],
  ['evidence from two capabilities never combines', pooledTooEarly()],
  ['an added capability never takes an allow away', denyWhen(['denied', 3], ['fails.expiry', 3])],
  ['untrusted provenance never drives a side effect unconfirmed', mutants.get('policy token: trusts web pages')],
  ['deny beats escalate', denyWhen(['denied', 2])],
  ['exactly one logit wins', denyWhen(['denied', 2])],
])('the law "%s" can fail', async (law, broken) => {
  expect(await unproved(words, broken)).toContain(law);
});
