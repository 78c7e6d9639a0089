import { isDeepStrictEqual } from 'node:util';
import { expect } from 'vitest';
import { prove } from '../../src/machine/proof/prove.ts';
import { decideByReference } from '../../src/machine/reference.ts';
import { forward } from '../../src/machine/run/dense.ts';

const swap = (list, old, changes) => list.map((item) => (item === old ? { ...item, ...changes } : item));

/** By name, copies of `circuit` that each differ from it in one number. */
export function mutantsOf(circuit) {
  const { heads, layout, logits, stream } = circuit;
  const mutants = new Map();
  const add = (name, changes) => mutants.set(name, { ...circuit, ...changes });

  for (const head of heads) {
    const change = (what, changes) => add(`head ${head.name}: ${what}`, { heads: swap(heads, head, changes) });
    // These heads only report that a token exists, which a lower threshold would not change.
    const step = ['flow', 'mode', 'presence'].includes(head.name) ? 1 : -1;
    change('another threshold', { threshold: head.threshold + step });
    // These two heads meet the policy token, which holds only some of the columns that their matrices cover.
    const at = ['issuer', 'provenance'].includes(head.name) ? 0 : -1;
    const [row, column, weight] = head.wk.at(at);
    change('a weight of Wq zeroed', { wq: head.wq.toSpliced(at, 1) });
    change('a weight of Wk negated', { wk: head.wk.with(at, [row, column, -weight]) });
  }
  for (const stage of ['tokenLayers', 'outputLayers']) {
    for (const gate of circuit[stage].flat()) {
      const change = (what, changes) =>
        add(`gate ${stream[gate.slot]}: ${what}`, {
          [stage]: circuit[stage].map((layer) => swap(layer, gate, changes)),
        });
      const [position, weight] = gate.weights.at(-1);
      if (stage === 'tokenLayers') change('a higher bias', { bias: gate.bias + 1 });
      change('a weight negated', { weights: gate.weights.with(-1, [position, -weight]) });
    }
  }
  for (const slot of circuit.pooled) {
    add(`pool: without ${stream[slot]}`, { pooled: circuit.pooled.filter((other) => other !== slot) });
  }
  for (const [verdict, logit] of Object.entries(logits)) {
    add(`logit ${verdict}: a higher bias`, { logits: { ...logits, [verdict]: { ...logit, bias: logit.bias + 4 } } });
  }
  const object = heads[1];
  add('head object: one object passes for another', {
    heads: swap(heads, object, { wq: [...object.wq, [layout.object.get('calendar'), 0, 1]] }),
  });
  add('policy token: trusts web pages', { policyToken: [...circuit.policyToken, layout.provenance.get('web_page')] });
  return mutants;
}

/** The proof fails, with a bundle on which the mutant really does rule otherwise than the reference. */
export async function expectCounterExample(z3, words, mutant) {
  for await (const { counterExample } of prove(z3, words, mutant)) {
    const bundle = counterExample?.bundle;
    if (bundle && !isDeepStrictEqual(forward(mutant, bundle).ruling, decideByReference(words, bundle))) return;
  }
  expect.fail('no claim failed with a bundle that shows a difference');
}
