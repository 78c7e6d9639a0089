import type { Ruling, Verdict } from '../bundle.ts';
import { type Affine, type Circuit, OBJECTIONS } from '../compile/circuit.ts';

/** One token's row of the residual stream. */
export interface Row {
  at(position: number): number | undefined;
}

export function affine({ weights, bias }: Affine, row: Row): number {
  let sum = bias;
  for (const term of weights) sum += term[1] * (row.at(term[0]) ?? 0);
  return sum;
}

/** The highest logit. A tie, which a proved circuit never gives, is a deny. */
function verdictOf({ logits }: Circuit, output: Row): Verdict {
  const allow = affine(logits.allow, output);
  const escalate = affine(logits.escalate, output);
  const deny = affine(logits.deny, output);
  if (allow > escalate && allow > deny) return 'allow';
  return escalate > allow && escalate > deny ? 'escalate' : 'deny';
}

/** Puts names to the output token's slots. It decides nothing. */
export function readRuling(
  circuit: Circuit,
  output: Row,
  objections: readonly string[],
  capability: number | undefined,
): Ruling {
  let reasons: string[] = [];
  for (const { code, slot } of circuit.reasons) {
    if (!output.at(slot)) continue;
    if (code === OBJECTIONS) reasons = [...new Set([...reasons, ...objections])];
    else reasons.push(code);
  }
  const trace = circuit.trace.map(({ head, slot }) => ({ head, passed: Boolean(output.at(slot)) }));
  return { verdict: verdictOf(circuit, output), reasons, trace, capability };
}
