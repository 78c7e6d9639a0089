import { DELEGATE_RIGHT, type Vocabulary } from '../vocabulary.ts';
import type { Entry, Head, KeyType } from './circuit.ts';
import { type Compared, columnOf, type Field, type Layout, type TokenType, TYPE } from './layout.ts';
import type { Slots } from './slots.ts';

/** Builds Wq and Wk together. Each method adds dimensions to both, and so one term to the score. */
class Projections {
  readonly wq: Entry[] = [];
  readonly wk: Entry[] = [];
  dimension = 0;

  /** (how many of `plus` are set in the query, less those of `minus`) × (whether `key` is set in the key) */
  count(plus: readonly number[], key: number, minus: readonly number[] = []): this {
    for (const column of plus) this.wq.push([column, this.dimension, 1]);
    for (const column of minus) this.wq.push([column, this.dimension, -1]);
    this.wk.push([key, this.dimension++, 1]);
    return this;
  }

  /** The inner product over these columns: for one-hot fields, an equality test. */
  shared(columns: readonly number[]): this {
    for (const column of columns) {
      const entry: Entry = [column, this.dimension++, 1];
      this.wq.push(entry);
      this.wk.push(entry);
    }
    return this;
  }
}

const score = (): Projections => new Projections();
const all = (field: Field): number[] => [...field.values()];

/** Wq sends each object to the rights that are high-risk on it, and Wk picks out the right asked for. */
function riskScore({ highRisk }: Vocabulary, layout: Layout): Projections {
  const objectsOf = new Map<string, Set<number>>();
  for (const { object, right } of highRisk) {
    objectsOf.set(right, (objectsOf.get(right) ?? new Set<number>()).add(columnOf(layout.object, object)));
  }
  const risk = score().count([layout.bit.confirm], TYPE.request);
  for (const [right, objects] of objectsOf) risk.count([...objects], columnOf(layout.right, right));
  return risk;
}

/** The fourteen heads in order, then four that fetch context for the gates. */
export function compileHeads(words: Vocabulary, layout: Layout, slots: Slots): Head[] {
  const { bit } = layout;
  const compared = (field: Compared): number[] => [...layout[field].values(), layout.spare[field]];
  const subjects = compared('subject');
  const objects = compared('object');
  const rights = compared('right');
  const delegate = columnOf(layout.right, DELEGATE_RIGHT);
  const trustedIssuers = words.trustedIssuers.map((issuer) => columnOf(layout.issuer, issuer));

  const isSet = (column: number): Projections => score().count([column], TYPE.policy);
  const unrevoked = score().count([TYPE.capability], TYPE.policy, [bit.revoked]);
  const trustedOrPassive = score().shared(all(layout.provenance)).shared(all(layout.right));
  // Six points: the same subject, object and right, a signature, a binding and a trusted approver.
  const confirms = score()
    .shared([...subjects, ...objects, ...rights])
    .count([bit.signature, bit.binding, ...trustedIssuers], TYPE.request);
  // Three points: the right to be handed on, the right to delegate, and depth left.
  const handsOn = score().shared(rights).count([delegate, bit.delegatable], TYPE.handover);

  const head = (name: string, query: TokenType, key: KeyType, slot: string, by: Projections, threshold = 1): Head => {
    const { dimension, wq, wk } = by;
    return { name, query, key, dimension, wq, wk, threshold, slot: slots.add(slot) };
  };
  return [
    head('subject', 'capability', 'request', 'same_subject', score().shared(subjects)),
    head('object', 'capability', 'request', 'same_object', score().shared(objects)),
    head('right', 'capability', 'request', 'has_right', score().shared(rights)),
    head('issuer', 'capability', 'policy', 'trusted_issuer', score().shared(all(layout.issuer))),
    head('expiry', 'capability', 'policy', 'unexpired', isSet(bit.expiry)),
    head('revocation', 'capability', 'policy', 'unrevoked', unrevoked),
    head('provenance', 'request', 'policy', 'trusted_or_passive', trustedOrPassive),
    head('confirmation', 'confirmation', 'request', 'confirmed', confirms, 6),
    head('scope', 'capability', 'policy', 'in_scope', isSet(bit.binding)),
    head('delegation', 'capability', 'handover', 'may_hand_on', handsOn, 3),
    head('signature', 'capability', 'policy', 'signed', isSet(bit.signature)),
    head('chain', 'capability', 'policy', 'chain_valid', isSet(bit.chain)),
    head('attenuation', 'capability', 'policy', 'attenuated', isSet(bit.attenuation)),
    head('flow', 'objection', 'policy', 'objected', isSet(TYPE.objection)),
    head('risk', 'request', 'request', 'high_risk', riskScore(words, layout)),
    head('mode', 'blocking', 'policy', 'blocking', isSet(TYPE.blocking)),
    head('intent', 'capability', 'request', 'delegating', score().count([TYPE.capability], delegate)),
    head('presence', 'capability', 'request', 'held', score().count([TYPE.capability], TYPE.request)),
  ];
}
