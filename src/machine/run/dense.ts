import type { Bundle, Ruling } from '../bundle.ts';
import type { Circuit, Head, Layer, Matrix, Token } from '../compile/circuit.ts';
import { TYPE } from '../compile/layout.ts';
import { affine, readRuling } from './readout.ts';
import { tokenize } from './tokenize.ts';

// The forward pass as arithmetic over the whole residual stream, keeping every step for inspection.

export interface Attention {
  readonly head: Head;
  /** The index of the token attended to, if the bundle has one of that type. */
  readonly key: number | undefined;
  /** By token. Null where the token is not one of this head's queries. */
  readonly scores: readonly (number | null)[];
  readonly mask: readonly number[];
}

export interface ForwardPass {
  /** The output token, the policy token, then the bundle's. */
  readonly tokens: readonly Token[];
  readonly attention: readonly Attention[];
  /** Each token's row before the pool. */
  readonly stream: readonly Int32Array[];
  /** The output token's row at the end. */
  readonly output: Int32Array;
  readonly ruling: Ruling;
}

function add(row: Int32Array, position: number, amount: number): void {
  row[position] = (row[position] ?? 0) + amount;
}

function embed(token: Token, width: number): Int32Array {
  const row = new Int32Array(width);
  for (const column of token) row[column] = 1;
  return row;
}

function project(row: Int32Array, matrix: Matrix, dimension: number): Int32Array {
  const product = new Int32Array(dimension);
  for (const [position, column, weight] of matrix) add(product, column, weight * (row[position] ?? 0));
  return product;
}

const dot = (a: Int32Array, b: Int32Array): number => a.reduce((sum, value, at) => sum + value * (b[at] ?? 0), 0);

function attend(head: Head, stream: readonly Int32Array[]): Attention {
  const keyRow = stream.find((row) => row[TYPE[head.key]]);
  const key = keyRow && project(keyRow, head.wk, head.dimension);
  const scores = stream.map((row) =>
    key && row[TYPE[head.query]] ? dot(project(row, head.wq, head.dimension), key) : null,
  );
  const mask = scores.map((score) => Number(score !== null && score >= head.threshold));
  return { head, key: keyRow && stream.indexOf(keyRow), scores, mask };
}

function feedForward(layers: readonly Layer[], row: Int32Array): void {
  for (const layer of layers) {
    const values = layer.map((gate) => gate.offset + gate.scale * Math.max(0, affine(gate, row)));
    for (const [at, gate] of layer.entries()) add(row, gate.slot, values[at] ?? 0);
  }
}

export function forward(circuit: Circuit, bundle: Bundle): ForwardPass {
  const tokens: Token[] = [[TYPE.output], circuit.policyToken, ...tokenize(circuit.layout, bundle)];
  const stream = tokens.map((token) => embed(token, circuit.stream.length));

  const attention = circuit.heads.map((head) => attend(head, stream));
  for (const [index, row] of stream.entries()) {
    for (const { head, mask } of attention) add(row, head.slot, mask[index] ?? 0);
    feedForward(circuit.tokenLayers, row);
  }
  const output = Int32Array.from(stream[0] ?? []);
  for (const slot of circuit.pooled) {
    for (const row of stream) output[slot] = Math.max(output[slot] ?? 0, row[slot] ?? 0);
  }
  feedForward(circuit.outputLayers, output);

  const first = stream.filter((row) => row[TYPE.capability]).findIndex((row) => row[circuit.authority]);
  const ruling = readRuling(circuit, output, bundle.request.objections, first < 0 ? undefined : first);
  return { tokens, attention, stream, output, ruling };
}
