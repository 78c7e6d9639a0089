import type { Circuit } from '../compile/circuit.ts';
import { type Compared, columnOf, type Field, TYPE } from '../compile/layout.ts';
import { DELEGATE_RIGHT, type Vocabulary } from '../vocabulary.ts';
import { and, any, choose, equal, listed, not, type Script, type Term, TRUE } from './smt.ts';
import { type AnyBundle, type AnyCapability, idOf } from './unknowns.ts';

/** A column of a one-hot field: it is set when the field's `content` is this column's `name`. */
interface OneHot {
  readonly content: Term;
  readonly name: Term;
}

/** A token whose columns are formulas. A column that is not listed is zero. */
export interface AnyToken {
  readonly present: Term;
  readonly columns: ReadonlyMap<number, Term>;
  readonly oneHot: ReadonlyMap<number, OneHot>;
}

type Cell = readonly [column: number, set: Term, oneHot?: OneHot];

/** What a field holds: one name, or a set of them given by its membership test. */
type Content = Term | ((name: Term) => Term);

const has = (content: Content, name: Term): Term =>
  typeof content === 'string' ? equal(content, name) : content(name);

const cellsOf = (field: Field, list: readonly string[], content: Content): Cell[] =>
  list.map((word, place) => {
    const name = listed(place);
    const cell = [columnOf(field, word), has(content, name)] as const;
    return typeof content === 'string' ? [...cell, { content, name }] : cell;
  });

function token(type: number, present: Term, ...parts: (readonly Cell[])[]): AnyToken {
  const columns = new Map([[type, TRUE]]);
  const oneHot = new Map<number, OneHot>();
  for (const [column, set, test] of parts.flat()) {
    columns.set(column, set);
    if (test) oneHot.set(column, test);
  }
  return { present, columns, oneHot };
}

/** The tokenizer's encoding, over a bundle of unknowns. */
export function tokensOf(script: Script, words: Vocabulary, { layout, policyToken }: Circuit, bundle: AnyBundle) {
  const { request, capabilities, confirmation } = bundle;
  const { bit } = layout;
  const compared = (field: Compared, list: readonly string[], asked: Term) => {
    const outside = script.define('Bool', not(any(list.map((_, id) => equal(asked, listed(id))))));
    return (content: Content): Cell[] => [
      ...cellsOf(layout[field], list, content),
      [layout.spare[field], and(outside, has(content, asked))],
    ];
  };

  const delegating = equal(request.right, idOf(words.rights, DELEGATE_RIGHT));
  const subject = compared('subject', words.subjects, request.subject);
  const object = compared('object', words.objects, request.object);
  const right = compared('right', words.rights, choose(delegating, request.handsOn, request.right));
  const about = (named: { subject: Term; object: Term }): Cell[] => [
    ...subject(named.subject),
    ...object(named.object),
  ];
  const issuer = (name: Term): Cell[] => cellsOf(layout.issuer, words.issuers, name);
  const provenance = cellsOf(layout.provenance, words.provenances, request.provenance);

  const capability = (held: AnyCapability): AnyToken =>
    token(TYPE.capability, held.present, about(held), right(held.holds), issuer(held.issuer), [
      [bit.expiry, held.unexpired],
      [bit.revoked, held.revoked],
      [bit.delegatable, held.delegatable],
      [bit.signature, held.signed],
      [bit.chain, held.chainValid],
      [bit.attenuation, held.attenuated],
      [bit.binding, held.inScope],
    ]);

  return {
    output: token(TYPE.output, TRUE),
    policy: token(
      policyToken[0],
      TRUE,
      policyToken.map((column) => [column, TRUE]),
    ),
    request: token(TYPE.request, TRUE, about(request), right(request.right), provenance, [
      [bit.confirm, request.confirm],
    ]),
    handover: token(TYPE.handover, delegating, right(request.handsOn)),
    objection: token(TYPE.objection, request.objected),
    blocking: token(TYPE.blocking, request.blocking),
    first: capability(capabilities[0]),
    second: capability(capabilities[1]),
    confirmation: token(
      TYPE.confirmation,
      confirmation.present,
      about(confirmation),
      right(confirmation.right),
      issuer(confirmation.issuer),
      [
        [bit.signature, confirmation.signed],
        [bit.binding, confirmation.bound],
      ],
    ),
  };
}
