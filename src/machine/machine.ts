import { digest } from '../base/signing.ts';
import type { Policy } from '../policy/policy.ts';
import type { EvaluatorName, Machine } from './bundle.ts';
import { decideByReference } from './reference.ts';
import { vocabularyOf } from './vocabulary.ts';

export function createMachine(policy: Policy, _evaluator: EvaluatorName = 'reference'): Machine {
  const vocabulary = vocabularyOf(policy);
  return {
    digest: digest('machine', JSON.stringify(vocabulary)),
    decide: (bundle) => decideByReference(vocabulary, bundle),
  };
}
