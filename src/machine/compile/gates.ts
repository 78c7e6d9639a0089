import { CONDITIONS, type Condition, HEADS, type HeadName, MISSING_CAPABILITY, REASON_OF } from '../heads.ts';
import { type Circuit, type Gate, OBJECTIONS } from './circuit.ts';
import type { Slots } from './slots.ts';

/** The name of a slot, with `!` in front for its negation. */
type Literal = string;

const negated = (literal: Literal): Literal => (literal.startsWith('!') ? literal.slice(1) : `!${literal}`);

/** What a capability must show for each condition. */
const MEETS: Readonly<Record<Condition, Literal>> = {
  right: 'has_right',
  issuer: 'trusted_issuer',
  expiry: 'unexpired',
  revocation: 'unrevoked',
  scope: 'in_scope',
  delegation: '!barred',
  signature: 'signed',
  chain: 'chain_valid',
  attenuation: 'attenuated',
};

/** Heads whose evidence, once pooled, is already their line of the trace. */
const TRACED_BY: Readonly<Partial<Record<HeadName, string>>> = {
  subject: 'same_subject',
  object: 'same_object',
  provenance: 'trusted_or_passive',
};

function gatesOver(slots: Slots) {
  /** ReLU(1 − the number of literals that are false) */
  const unit = (kind: Gate['kind'], name: string, literals: readonly Literal[], scale: 1 | -1): Gate => {
    const weights = literals.map((literal) =>
      literal.startsWith('!') ? ([slots.at(negated(literal)), -1] as const) : ([slots.at(literal), 1] as const),
    );
    const bias = 1 - weights.filter((weight) => weight[1] > 0).length;
    return { kind, weights, bias, scale, offset: scale > 0 ? 0 : 1, slot: slots.add(name) };
  };
  return {
    and: (name: string, ...literals: Literal[]): Gate => unit('and', name, literals, 1),
    or: (name: string, ...literals: Literal[]): Gate => unit('or', name, literals.map(negated), -1),
    not: (name: string, literal: Literal): Gate => unit('not', name, [negated(literal)], 1),
  };
}

/** Everything after attention. It is the same for every policy. */
export function compileGates(slots: Slots): Omit<Circuit, 'layout' | 'stream' | 'policyToken' | 'heads'> {
  const { and, or, not } = gatesOver(slots);

  // The conjunction comes before the pool, so that evidence from two capabilities cannot combine.
  const tokenLayers = [
    [and('matches', 'same_subject', 'same_object'), and('barred', 'delegating', '!may_hand_on')],
    [
      and('authority', 'matches', ...Object.values(MEETS)),
      ...CONDITIONS.map((head) => and(`fails.${head}`, 'matches', negated(MEETS[head]))),
    ],
  ];
  const pooled = [
    ...['held', 'same_subject', 'same_object', 'matches', 'authority', ...CONDITIONS.map((head) => `fails.${head}`)],
    ...['confirmed', 'trusted_or_passive', 'objected', 'blocking', 'high_risk'],
  ];
  const outputLayers = [
    [
      and('safe', 'trusted_or_passive', '!objected'),
      not('passed.flow', 'objected'),
      and('reason.object', 'held', '!same_object'),
      and('reason.subject', 'same_object', '!same_subject'),
      ...CONDITIONS.map((head) => and(`reason.${head}`, `fails.${head}`, '!authority')),
    ],
    [
      and('blocked', '!safe', 'blocking'),
      and('doubtful', '!safe', '!blocking'),
      and('reason.missing', '!matches', '!reason.object', '!reason.subject'),
      ...CONDITIONS.map((head) => and(`passed.${head}`, 'matches', `!reason.${head}`)),
    ],
    [or('denied', '!authority', 'blocked'), or('needs_person', 'high_risk', 'doubtful')],
    [and('reason.confirmation', 'needs_person', '!confirmed')],
    [not('passed.confirmation', 'reason.confirmation'), or('stopped', 'denied', 'reason.confirmation')],
    [and('reason.provenance', 'stopped', '!trusted_or_passive'), and('reason.flow', 'stopped', 'objected')],
  ];

  return {
    tokenLayers,
    pooled: pooled.map((name) => slots.at(name)),
    outputLayers,
    logits: {
      allow: { weights: [], bias: 1 },
      escalate: { weights: [[slots.at('reason.confirmation'), 2]], bias: 0 },
      deny: { weights: [[slots.at('denied'), 3]], bias: 0 },
    },
    authority: slots.at('authority'),
    trace: HEADS.map((head) => ({ head, slot: slots.at(TRACED_BY[head] ?? `passed.${head}`) })),
    reasons: [
      { code: MISSING_CAPABILITY, slot: slots.at('reason.missing') },
      ...HEADS.map((head) => ({
        code: head === 'flow' ? OBJECTIONS : REASON_OF[head],
        slot: slots.at(`reason.${head}`),
      })),
    ],
  };
}
