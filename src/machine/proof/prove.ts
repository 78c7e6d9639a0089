import type { Bundle, Ruling } from '../bundle.ts';
import type { Circuit } from '../compile/circuit.ts';
import { decideByReference } from '../reference.ts';
import { forward } from '../run/dense.ts';
import type { Vocabulary } from '../vocabulary.ts';
import { type Claim, problemOf } from './claims.ts';
import { all, and, not, Script, TRUE } from './smt.ts';
import type { Z3 } from './solver.ts';
import { bundleIn } from './unknowns.ts';

export interface CounterExample {
  /** The parts of the claim that are false, such as slots or reason codes. */
  readonly broken: readonly string[];
  readonly bundle: Bundle;
  /** False if it takes further capabilities or confirmations, beside those in `bundle`. */
  readonly complete: boolean;
  /** What the matrices and the reference make of `bundle`. */
  readonly matrices: Ruling;
  readonly reference: Ruling;
}

export interface Finding extends Pick<Claim, 'name' | 'kind'> {
  readonly status: 'proved' | 'refuted' | 'undecided';
  readonly counterExample?: CounterExample;
}

/** Checks each claim about `circuit` in turn, against the rules for `words`. */
export async function* prove(z3: Z3, words: Vocabulary, circuit: Circuit): AsyncGenerator<Finding> {
  const script = new Script();
  const problem = problemOf(script, words, circuit);
  const solver = z3.solver(script.lines);

  const check = async ({ name, kind, parts }: Claim): Promise<Finding> => {
    const holds = all(parts.map((part) => part[1]));
    const found = await solver.satisfy(not(holds));
    if (found === 'undecided') return { name, kind, status: 'undecided' };
    if (found === 'impossible') {
      solver.assume(holds);
      return { name, kind, status: 'proved' };
    }
    const small = await solver.satisfy(and(not(holds), not(problem.others)));
    const model = typeof small === 'string' ? found : small;
    const bundle = bundleIn(model, words, problem.bundle);
    const counterExample = {
      broken: [...new Set(parts.filter((part) => !model.truth(part[1])).map((part) => part[0]))],
      bundle,
      complete: !model.truth(problem.others),
      matrices: forward(circuit, bundle).ruling,
      reference: decideByReference(words, bundle),
    };
    return { name, kind, status: 'refuted', counterExample };
  };

  try {
    solver.assume(problem.assumption);
    if ((await solver.satisfy(TRUE)) === 'impossible') throw new Error('the assumptions contradict one another');
    for (const claim of problem.claims) yield await check(claim);
  } finally {
    solver.close();
  }
}
