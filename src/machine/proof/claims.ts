import type { Verdict } from '../bundle.ts';
import type { Circuit } from '../compile/circuit.ts';
import type { Vocabulary } from '../vocabulary.ts';
import { type AnyRow, affineOf, SymbolicPass, valueAt } from './forward.ts';
import { and, any, equal, FALSE, greater, implies, not, oneIf, or, type Script, type Term, TRUE } from './smt.ts';
import * as rules from './statement.ts';
import { tokensOf } from './tokens.ts';
import { type AnyBundle, anyBundle } from './unknowns.ts';

// The bundle has up to two capabilities and one confirmation spelt out. Any number of others stand behind it as the
// facts that they make true, which the first three claims justify by induction on their number.

export interface Claim {
  readonly name: string;
  readonly kind: 'equivalence' | 'law';
  /** Each must hold. A counter-example names those that do not. */
  readonly parts: readonly (readonly [name: string, holds: Term])[];
}

export interface Problem {
  readonly bundle: AnyBundle;
  /** Whether there are other tokens beside those spelt out. */
  readonly others: Term;
  readonly assumption: Term;
  readonly claims: readonly Claim[];
}

const VERDICTS = ['allow', 'escalate', 'deny'] as const;

function winnersOf({ logits }: Circuit, output: AnyRow): Record<Verdict, Term> {
  const [allow, escalate, deny] = [logits.allow, logits.escalate, logits.deny].map((logit) => affineOf(logit, output));
  const beats = (logit = '0', one = '0', other = '0'): Term => and(greater(logit, one), greater(logit, other));
  return {
    allow: beats(allow, escalate, deny),
    escalate: beats(escalate, allow, deny),
    deny: beats(deny, allow, escalate),
  };
}

/** The row of a token, or of several pooled, of which these facts hold. Each fact has the slot of the same name. */
const rowOf = ({ stream }: Circuit, present: Term, facts: rules.Facts): AnyRow => ({
  present,
  values: new Map(rules.FACTS.map((fact) => [stream.lastIndexOf(fact), oneIf(facts[fact])])),
});

/** Each slot that is read out is non-zero exactly when the rules say so, under the same name and in the same order. */
function readout(
  output: AnyRow,
  slots: readonly (readonly [name: string, slot: number])[],
  stated: readonly (readonly [name: string, holds: Term])[],
): Claim['parts'] {
  const parts = stated.map(([name, holds], at) => {
    const read = slots[at];
    return [name, read?.[0] === name ? equal(equal(valueAt(output, read[1]), '0'), not(holds)) : FALSE] as const;
  });
  return [...parts, ['nothing else', slots.length === stated.length ? TRUE : FALSE]];
}

export function problemOf(script: Script, words: Vocabulary, circuit: Circuit): Problem {
  const namesDiffer = script.listNames(Math.max(...Object.values(words).map((list) => list.length)));
  const bundle = anyBundle(script);
  const { request } = bundle;

  const others = script.unknown('Bool');
  const ofOthers = rules.factsBy(() => and(others, script.unknown('Bool')));
  const ofFirst = rules.factsOfCapability(words, request, bundle.capabilities[0]);
  const ofSecond = rules.factsOfCapability(words, request, bundle.capabilities[1]);
  const ofConfirmation = rules.factsOfConfirmation(words, request, bundle.confirmation);
  const facts = rules.together(ofOthers, ofFirst, ofSecond, ofConfirmation);
  const stated = rules.statedRuling(words, request, facts);

  const tokens = tokensOf(script, words, circuit, bundle);
  const pass = new SymbolicPass(script, circuit, tokens);
  const first = pass.row(tokens.first);
  const second = pass.row(tokens.second);
  const confirmation = pass.row(tokens.confirmation);
  const rest = rowOf(circuit, others, ofOthers);
  const context = [tokens.policy, tokens.request, tokens.handover, tokens.objection, tokens.blocking];
  const start = pass.pool(
    pass.row(tokens.output),
    context.map((token) => pass.row(token)),
  );
  const outputWith = (...capabilities: AnyRow[]) => pass.finish(pass.pool(start, [confirmation, ...capabilities]));
  const output = outputWith(rest, first, second);
  const wins = winnersOf(circuit, output);
  const withoutSecond = winnersOf(circuit, outputWith(rest, first));
  const secondAlone = winnersOf(circuit, outputWith(second));

  const shows = (row: AnyRow, expected: rules.Facts): Claim['parts'] => {
    const wanted = rowOf(circuit, row.present, expected);
    return circuit.pooled.map((slot) => [
      circuit.stream[slot] ?? `#${slot}`,
      implies(row.present, equal(valueAt(row, slot), valueAt(wanted, slot))),
    ]);
  };
  const chosen = implies(first.present, equal(valueAt(first, circuit.authority), oneIf(ofFirst.authority)));
  const step = pass.pool({ ...rest, present: TRUE }, [first, second, confirmation]);
  const traceSlots = circuit.trace.map(({ head, slot }) => [head, slot] as const);
  const reasonSlots = circuit.reasons.map(({ code, slot }) => [code, slot] as const);

  const equivalence = (name: string, parts: Claim['parts']): Claim => ({ name, kind: 'equivalence', parts });
  const law = (name: string, holds: Term): Claim => ({ name, kind: 'law', parts: [[name, holds]] });
  const claims = [
    equivalence("one capability's circuit", [...shows(first, ofFirst), ...shows(second, ofSecond), ['chosen', chosen]]),
    equivalence("one confirmation's circuit", shows(confirmation, ofConfirmation)),
    equivalence('the pooling step', [...shows(step, facts), ['consistency', rules.consistent(facts)]]),
    equivalence(
      'the verdict',
      VERDICTS.map((verdict) => [verdict, equal(wins[verdict], stated.verdict[verdict])]),
    ),
    equivalence('the reasons', readout(output, reasonSlots, stated.reasons)),
    equivalence('the trace', readout(output, traceSlots, stated.trace)),
    law('no capability means deny', implies(not(facts.held), wins.deny)),
    law('evidence from two capabilities never combines', implies(and(withoutSecond.deny, secondAlone.deny), wins.deny)),
    law('an added capability never takes an allow away', implies(withoutSecond.allow, wins.allow)),
    law(
      'untrusted provenance never drives a side effect unconfirmed',
      implies(and(rules.drivenByData(words, request), not(facts.confirmed)), or(wins.escalate, wins.deny)),
    ),
    law(
      'deny beats escalate',
      implies(
        stated.verdict.deny,
        greater(affineOf(circuit.logits.deny, output), affineOf(circuit.logits.escalate, output)),
      ),
    ),
    law('exactly one logit wins', any(Object.values(wins))),
  ];
  return { bundle, others, assumption: and(namesDiffer, rules.consistent(ofOthers)), claims };
}
