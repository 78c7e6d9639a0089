import type { Affine, Circuit, Head, KeyType, Layer } from '../compile/circuit.ts';
import { TYPE } from '../compile/layout.ts';
import { scoreTerms } from './score.ts';
import { and, choose, FALSE, greater, integer, oneIf, reaches, type Script, sum, type Term, times } from './smt.ts';
import type { AnyToken } from './tokens.ts';

// The forward pass in unbounded integers, with formulas for values. It takes every number from the circuit as it
// finds it, and does not assume that a slot stays 0 or 1.

/** A token's row of the stream. A position that is not listed is zero. */
export interface AnyRow {
  readonly present: Term;
  readonly values: ReadonlyMap<number, Term>;
}

export const valueAt = ({ values }: AnyRow, position: number): Term => values.get(position) ?? '0';

export const affineOf = ({ weights, bias }: Affine, row: AnyRow): Term =>
  sum([integer(bias), ...weights.map(([position, weight]) => times(weight, valueAt(row, position)))]);

export class SymbolicPass {
  readonly #script: Script;
  readonly #circuit: Circuit;
  readonly #keys: Readonly<Record<KeyType, AnyToken>>;

  constructor(script: Script, circuit: Circuit, keys: Readonly<Record<KeyType, AnyToken>>) {
    this.#script = script;
    this.#circuit = circuit;
    this.#keys = keys;
  }

  /** One token through attention and its own gates. Only the three keys are in reach, never another capability. */
  row(token: AnyToken): AnyRow {
    const values = new Map([...token.columns].map(([column, set]) => [column, oneIf(set)]));
    const written = this.#circuit.heads.map((head) => [head.slot, oneIf(this.#attends(head, token))] as const);
    return this.#gates(this.#circuit.tokenLayers, this.#add({ present: token.present, values }, written));
  }

  /** The max-pool of `rows` into `into`. */
  pool(into: AnyRow, rows: readonly AnyRow[]): AnyRow {
    const values = new Map(into.values);
    for (const slot of this.#circuit.pooled) {
      let most = valueAt(into, slot);
      for (const row of rows) {
        const value = valueAt(row, slot);
        most = this.#script.define('Int', choose(and(row.present, greater(value, most)), value, most));
      }
      values.set(slot, most);
    }
    return { present: into.present, values };
  }

  finish(pooled: AnyRow): AnyRow {
    return this.#gates(this.#circuit.outputLayers, pooled);
  }

  #attends(head: Head, query: AnyToken): Term {
    const key = this.#keys[head.key];
    if (!query.columns.has(TYPE[head.query]) || !key.columns.has(TYPE[head.key])) return FALSE;
    return and(key.present, reaches(head.threshold, scoreTerms(head, query, key)));
  }

  #gates(layers: readonly Layer[], start: AnyRow): AnyRow {
    let row = start;
    for (const layer of layers) {
      const written = layer.map((gate) => {
        const input = this.#script.define('Int', affineOf(gate, row));
        const relu = choose(greater(input, '0'), input, '0');
        return [gate.slot, sum([integer(gate.offset), times(gate.scale, relu)])] as const;
      });
      row = this.#add(row, written);
    }
    return row;
  }

  /** The residual connection. */
  #add(row: AnyRow, written: readonly (readonly [slot: number, value: Term])[]): AnyRow {
    const values = new Map(row.values);
    for (const [slot, value] of written)
      values.set(slot, this.#script.define('Int', sum([values.get(slot) ?? '0', value])));
    return { present: row.present, values };
  }
}
