import { codedError } from '../base/errors.ts';
import type { Policy } from '../policy/policy.ts';
import type { Bundle } from './bundle.ts';
import type { Circuit, Gate, Matrix } from './compile/circuit.ts';
import { compile, digestOf } from './compile/compile.ts';
import { toOnnx } from './onnx/model.ts';
import { tokenize } from './run/tokenize.ts';
import { vocabularyOf } from './vocabulary.ts';
import { type GateSummary, nameAt, summarise, type Walk, walk } from './walk.ts';

export interface InspectedHead {
  readonly name: string;
  /** The types of the tokens that ask and that are attended to. */
  readonly query: string;
  readonly key: string;
  /** One row for each name in `stream`. */
  readonly wq: number[][];
  readonly wk: number[][];
  readonly threshold: number;
  readonly slot: string;
}

/** It writes offset + scale × ReLU(bias + Σ weight × slot). */
export interface InspectedGate extends GateSummary {
  /** On each token before the pool, or on the output token after it. */
  readonly stage: 'token' | 'output';
  readonly weights: Readonly<Record<string, number>>;
  readonly bias: number;
  readonly scale: number;
  readonly offset: number;
}

export interface Inspection {
  readonly digest: string;
  /** The token columns that the vocabulary gives. */
  readonly columns: readonly string[];
  /** The residual stream: those columns, the three spare ones, then the evidence slots. */
  readonly stream: readonly string[];
  /** The fourteen heads, then those that fetch context. */
  readonly heads: readonly string[];
  readonly gates: readonly InspectedGate[];
  head(name: string): InspectedHead;
  walk(bundle: Bundle): Walk;
  toOnnx(): Uint8Array;
  /** The two inputs of the ONNX model, one row a token. */
  encode(bundle: Bundle): { tokens: number[][]; spare: number[][] };
}

function inFull(matrix: Matrix, rows: number, columns: number): number[][] {
  const full = Array.from({ length: rows }, () => new Array<number>(columns).fill(0));
  for (const [row, column, weight] of matrix) full[row]?.splice(column, 1, weight);
  return full;
}

function inspectHead(circuit: Circuit, name: string): InspectedHead {
  const head = circuit.heads.find((candidate) => candidate.name === name);
  if (!head) {
    const names = circuit.heads.map((known) => known.name).join(', ');
    throw codedError('invalid_input', `there is no head "${name}"; the heads are ${names}`);
  }
  const { query, key, threshold, dimension } = head;
  const wq = inFull(head.wq, circuit.stream.length, dimension);
  const wk = inFull(head.wk, circuit.stream.length, dimension);
  return { name, query, key, wq, wk, threshold, slot: nameAt(circuit, head.slot) };
}

function inspectGate(circuit: Circuit, stage: InspectedGate['stage'], gate: Gate): InspectedGate {
  const weights = Object.fromEntries(gate.weights.map(([position, weight]) => [nameAt(circuit, position), weight]));
  return { ...summarise(circuit, gate), stage, weights, bias: gate.bias, scale: gate.scale, offset: gate.offset };
}

/** Compiles the policy's transformer for reading. It shares nothing with a machine that is serving decisions. */
export function inspectMachine(policy: Policy): Inspection {
  const circuit = compile(vocabularyOf(policy));
  const { names, width } = circuit.layout;
  return {
    digest: digestOf(circuit),
    columns: names.slice(0, width),
    stream: [...circuit.stream],
    heads: circuit.heads.map(({ name }) => name),
    gates: [
      ...circuit.tokenLayers.flat().map((gate) => inspectGate(circuit, 'token', gate)),
      ...circuit.outputLayers.flat().map((gate) => inspectGate(circuit, 'output', gate)),
    ],
    head: (name) => inspectHead(circuit, name),
    walk: (bundle) => walk(circuit, bundle),
    toOnnx: () => toOnnx(circuit),
    encode(bundle) {
      const rows = tokenize(circuit.layout, bundle).map((token) => names.map((_, at) => Number(token.includes(at))));
      return { tokens: rows.map((row) => row.slice(0, width)), spare: rows.map((row) => row.slice(width)) };
    },
  };
}
