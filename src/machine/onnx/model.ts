import type { Affine, Circuit, Entry, Head, Layer } from '../compile/circuit.ts';
import { digestOf } from '../compile/compile.ts';
import { TYPE } from '../compile/layout.ts';
import { FLOAT, Graph } from './graph.ts';

const FORMAT_VERSION = '1';

/** The transformer's steps as operators on a stream of `width` positions. */
function stepsOf(graph: Graph, width: number) {
  const row = (name: string, values: readonly number[]): string =>
    graph.matrix(
      name,
      1,
      values.length,
      values.map((value, at) => [0, at, value]),
    );

  /** The given positions of each token, side by side. */
  const select = (name: string, stream: string, positions: readonly number[]): string => {
    const entries = positions.map((position, at): Entry => [position, at, 1]);
    return graph.node('MatMul', [stream, graph.matrix(name, width, positions.length, entries)]);
  };

  /** The residual connection: adds each column of `values` to its slot. */
  const write = (name: string, stream: string, values: string, slots: readonly number[]): string => {
    const entries = slots.map((slot, at): Entry => [at, slot, 1]);
    const spread = graph.node('MatMul', [values, graph.matrix(`${name}.Wo`, slots.length, width, entries)]);
    return graph.node('Add', [stream, spread]);
  };

  const linear = (name: string, stream: string, units: readonly Affine[]): string => {
    const entries = units.flatMap(({ weights }, at) => weights.map(([from, weight]): Entry => [from, at, weight]));
    const biases = units.map(({ bias }) => bias);
    const product = graph.node('MatMul', [stream, graph.matrix(`${name}.W`, width, units.length, entries)]);
    return graph.node('Add', [product, row(`${name}.b`, biases)]);
  };

  const attend = (stream: string, head: Head): string => {
    const name = `head.${head.name}`;
    const outer = (a: string, b: string): string => graph.node('MatMul', [a, graph.node('Transpose', [b])]);
    const q = graph.node('MatMul', [stream, graph.matrix(`${name}.Wq`, width, head.dimension, head.wq)]);
    const k = graph.node('MatMul', [stream, graph.matrix(`${name}.Wk`, width, head.dimension, head.wk)]);
    const reached = graph.node('GreaterOrEqual', [outer(q, k), row(`${name}.threshold`, [head.threshold])]);
    const queries = select(`${name}.queries`, stream, [TYPE[head.query]]);
    const keys = select(`${name}.keys`, stream, [TYPE[head.key]]);
    const mask = graph.node('Mul', [graph.node('Cast', [reached], { to: FLOAT }), outer(queries, keys)]);
    return graph.node('ReduceMax', [mask], { axes: [1] });
  };

  const gates = (prefix: string, start: string, layers: readonly Layer[]): string =>
    layers.reduce((stream, layer, depth) => {
      const name = `${prefix}.${depth}`;
      const each = (part: 'scale' | 'offset' | 'slot'): number[] => layer.map((gate) => gate[part]);
      const fired = graph.node('Relu', [linear(name, stream, layer)]);
      const scaled = graph.node('Mul', [fired, row(`${name}.scale`, each('scale'))]);
      return write(name, stream, graph.node('Add', [scaled, row(`${name}.offset`, each('offset'))]), each('slot'));
    }, start);

  return { select, write, linear, attend, gates };
}

/** The circuit as an ONNX model of standard operators. Every weight is a small integer, so floats are exact. */
export function toOnnx(circuit: Circuit): Uint8Array {
  const { layout, heads, pooled, logits, trace, reasons } = circuit;
  const width = circuit.stream.length;
  const graph = new Graph();
  const { select, write, linear, attend, gates } = stepsOf(graph, width);
  const slotsOf = (parts: readonly { slot: number }[]): number[] => parts.map(({ slot }) => slot);

  const tokens = graph.input('tokens', ['count', layout.width]);
  const spare = graph.input('spare', ['count', layout.names.length - layout.width]);
  const noSlots = graph.node('MatMul', [tokens, graph.matrix('slots', layout.width, width - layout.names.length, [])]);
  // The output and policy tokens are weights, so that a caller cannot change whom the machine trusts.
  const outputToken = graph.matrix('token.output', 1, width, [[0, TYPE.output, 1]]);
  const policyEntries = circuit.policyToken.map((column): Entry => [0, column, 1]);
  const policyToken = graph.matrix('token.policy', 1, width, policyEntries);
  const given = graph.node('Concat', [tokens, spare, noSlots], { axis: 1 });
  const embedded = graph.node('Concat', [outputToken, policyToken, given], { axis: 0 });

  const evidence = heads.map((head) => attend(embedded, head));
  const attended = write('heads', embedded, graph.node('Concat', evidence, { axis: 1 }), slotsOf(heads));
  const stream = gates('token_gates', attended, circuit.tokenLayers);
  const most = graph.node('ReduceMax', [select('pool', stream, pooled)], { axes: [0] });
  const output = gates('output_gates', write('pool', outputToken, most, pooled), circuit.outputLayers);

  graph.output('logits', [1, 3], linear('logits', output, [logits.allow, logits.escalate, logits.deny]));
  graph.output('trace', [1, trace.length], select('readout.trace', output, slotsOf(trace)));
  graph.output('reasons', [1, reasons.length], select('readout.reasons', output, slotsOf(reasons)));
  return graph.model({
    version: FORMAT_VERSION,
    digest: digestOf(circuit),
    tokens: JSON.stringify(layout.names.slice(0, layout.width)),
    spare: JSON.stringify(layout.names.slice(layout.width)),
    logits: JSON.stringify(['allow', 'escalate', 'deny']),
    trace: JSON.stringify(trace.map(({ head }) => head)),
    reasons: JSON.stringify(reasons.map(({ code }) => code)),
  });
}
