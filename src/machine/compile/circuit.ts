import type { Layout, TokenType } from './layout.ts';

// The compiled transformer, as plain data. The executors, the prover and the ONNX writer all read this and no more.
// A position in the residual stream is a column of the layout, or one of the named slots that follow them.

/** A row of zeros and ones, as the columns that are set. The first is its type. */
export type Token = readonly [type: number, ...columns: number[]];

export type Entry = readonly [row: number, column: number, weight: number];

/** Only the entries that are not zero, so that size grows with the vocabulary and not with its square. */
export type Matrix = readonly Entry[];

/** Hard attention: each token of type `query` gets 1 in `slot` if (x Wq) · (key Wk) reaches `threshold`. */
export interface Head {
  readonly name: string;
  readonly query: TokenType;
  /** A bundle has at most one token of these types, so a capability never sees another. */
  readonly key: KeyType;
  /** The number of columns in Wq and Wk. Their rows are positions in the stream. */
  readonly dimension: number;
  readonly wq: Matrix;
  readonly wk: Matrix;
  readonly threshold: number;
  readonly slot: number;
}

export type KeyType = Extract<TokenType, 'policy' | 'request' | 'handover'>;

/** bias + Σ weight × stream[position] */
export interface Affine {
  readonly weights: readonly (readonly [position: number, weight: number])[];
  readonly bias: number;
}

/** One ReLU unit. It adds offset + scale × ReLU(affine) to `slot`. */
export interface Gate extends Affine {
  readonly kind: 'and' | 'or' | 'not';
  readonly scale: number;
  readonly offset: number;
  readonly slot: number;
}

/** Gates that read the same state of the stream. */
export type Layer = readonly Gate[];

export interface Circuit {
  readonly layout: Layout;
  /** The name of every position in the stream. */
  readonly stream: readonly string[];
  /** The trusted issuers, the trusted provenances and the passive right. */
  readonly policyToken: Token;
  readonly heads: readonly Head[];
  /** Run on each token by itself. */
  readonly tokenLayers: readonly Layer[];
  /** The slots whose maximum over all tokens goes to the output token. */
  readonly pooled: readonly number[];
  /** Run on the output token, after the pool. */
  readonly outputLayers: readonly Layer[];
  /** The output projection. */
  readonly logits: { readonly allow: Affine; readonly escalate: Affine; readonly deny: Affine };
  /** Where to read the rest of a ruling: a capability's own authority, and the output token's trace and reasons. */
  readonly authority: number;
  readonly trace: readonly { readonly head: string; readonly slot: number }[];
  readonly reasons: readonly { readonly code: string; readonly slot: number }[];
}

/** Stands in `reasons` for flow's own objections. */
export const OBJECTIONS = 'objections';

/** Wq Wkᵀ, by query column and key column: a head's score is the sum of the entries whose two columns are set. */
export function scoreMatrixOf({ wq, wk }: Head): Matrix {
  const keysOf: Entry[][] = [];
  for (const entry of wk) {
    const keys = keysOf[entry[1]];
    if (keys) keys.push(entry);
    else keysOf[entry[1]] = [entry];
  }
  const product: Entry[] = [];
  for (const query of wq) {
    for (const key of keysOf[query[1]] ?? []) product.push([query[0], key[0], query[2] * key[2]]);
  }
  return product;
}
