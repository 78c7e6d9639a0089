import { digest } from '../../base/signing.ts';
import { PASSIVE_RIGHT, type Vocabulary } from '../vocabulary.ts';
import { compileHeads } from './attention.ts';
import type { Circuit, Token } from './circuit.ts';
import { compileGates } from './gates.ts';
import { columnOf, layoutOf, TYPE } from './layout.ts';
import { Slots } from './slots.ts';

/** Writes every weight in closed form. */
export function compile(words: Vocabulary): Circuit {
  const layout = layoutOf(words);
  const policyToken: Token = [
    TYPE.policy,
    columnOf(layout.right, PASSIVE_RIGHT),
    ...words.trustedIssuers.map((issuer) => columnOf(layout.issuer, issuer)),
    ...words.trustedProvenances.map((provenance) => columnOf(layout.provenance, provenance)),
  ];
  const slots = new Slots(layout.names);
  const heads = compileHeads(words, layout, slots);
  const gates = compileGates(slots);
  return { layout, stream: slots.stream, policyToken, heads, ...gates };
}

/** Covers every weight and, through the stream's names, what each column means. */
export const digestOf = ({ layout: _, ...matrices }: Circuit): string => digest('machine', JSON.stringify(matrices));
