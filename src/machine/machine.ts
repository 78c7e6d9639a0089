import { codedError } from '../base/errors.ts';
import type { Policy } from '../policy/policy.ts';
import type { Bundle, EvaluatorName, Machine, Ruling } from './bundle.ts';
import type { Circuit } from './compile/circuit.ts';
import { compile, digestOf } from './compile/compile.ts';
import { decideByReference } from './reference.ts';
import { forward } from './run/dense.ts';
import { sparseExecutor } from './run/sparse.ts';
import { type Vocabulary, vocabularyOf } from './vocabulary.ts';

type Evaluator = (bundle: Bundle) => Ruling;

const sameRuling = (a: Ruling, b: Ruling): boolean =>
  a.verdict === b.verdict &&
  a.capability === b.capability &&
  a.reasons.length === b.reasons.length &&
  a.reasons.every((reason, at) => reason === b.reasons[at]) &&
  a.trace.every(({ passed }, at) => passed === b.trace[at]?.passed);

export function evaluatorOf(name: EvaluatorName, words: Vocabulary, circuit: Circuit): Evaluator {
  switch (name) {
    case 'sparse':
      return sparseExecutor(circuit);
    case 'dense':
      return (bundle) => forward(circuit, bundle).ruling;
    case 'reference':
      return (bundle) => decideByReference(words, bundle);
    case 'both': {
      const sparse = sparseExecutor(circuit);
      return (bundle) => {
        const ruling = decideByReference(words, bundle);
        if (sameRuling(ruling, sparse(bundle))) return ruling;
        return { verdict: 'deny', reasons: ['evaluators_disagree'], trace: ruling.trace, capability: undefined };
      };
    }
    default:
      throw codedError('invalid_input', `there is no evaluator "${name}"; use sparse, dense, reference or both`);
  }
}

export function createMachine(policy: Policy, evaluator: EvaluatorName = 'both'): Machine {
  const words = vocabularyOf(policy);
  const circuit = compile(words);
  return { digest: digestOf(circuit), decide: evaluatorOf(evaluator, words, circuit) };
}
