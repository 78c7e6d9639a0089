import { codedError } from '../../base/errors.ts';
import type { Matrix } from '../compile/circuit.ts';
import { bytesField, numberField } from './protobuf.ts';

// Field numbers and enumerations, from onnx.proto.
const MODEL = { irVersion: 1, producer: 2, graph: 7, opset: 8, metadata: 14 };
const GRAPH = { node: 1, name: 2, initializer: 5, input: 11, output: 12 };
const NODE = { input: 1, output: 2, operator: 4, attribute: 5 };
const ATTRIBUTE = { name: 1, int: 3, ints: 8, type: 20 };
const ATTRIBUTE_TYPE = { int: 2, ints: 7 };
const TENSOR = { dims: 1, type: 2, name: 8, raw: 9 };
const VALUE = { name: 1, type: 2, tensorType: 1, elementType: 1, shape: 2, dim: 1, dimValue: 1, dimName: 2 };
const ENTRY = { key: 1, value: 2 };
const OPSET_VERSION_FIELD = 2;

export const FLOAT = 1;
export const OPSET = 13;
const IR_VERSION = 7;
const MAX_WEIGHT_BYTES = 256 * 1024 * 1024;

type Attributes = Readonly<Record<string, number | readonly number[]>>;
type Shape = readonly (number | string)[];

function attribute([name, value]: [string, number | readonly number[]]): Buffer {
  const fields =
    typeof value === 'number'
      ? [numberField(ATTRIBUTE.int, value), numberField(ATTRIBUTE.type, ATTRIBUTE_TYPE.int)]
      : [...value.map((item) => numberField(ATTRIBUTE.ints, item)), numberField(ATTRIBUTE.type, ATTRIBUTE_TYPE.ints)];
  return bytesField(NODE.attribute, [bytesField(ATTRIBUTE.name, name), ...fields]);
}

function valueInfo(field: number, name: string, shape: Shape): Buffer {
  const dims = shape.map((size) =>
    bytesField(
      VALUE.dim,
      typeof size === 'number' ? numberField(VALUE.dimValue, size) : bytesField(VALUE.dimName, size),
    ),
  );
  const tensor = bytesField(VALUE.tensorType, [numberField(VALUE.elementType, FLOAT), bytesField(VALUE.shape, dims)]);
  return bytesField(field, [bytesField(VALUE.name, name), bytesField(VALUE.type, tensor)]);
}

/** An ONNX graph of float matrices, built in order. Each method returns the name of the value that it made. */
export class Graph {
  readonly #fields: Buffer[] = [];
  #weightBytes = 0;

  input(name: string, shape: Shape): string {
    this.#fields.push(valueInfo(GRAPH.input, name, shape));
    return name;
  }

  output(name: string, shape: Shape, value: string): void {
    this.node('Identity', [value], {}, name);
    this.#fields.push(valueInfo(GRAPH.output, name, shape));
  }

  matrix(name: string, rows: number, columns: number, entries: Matrix): string {
    this.#weightBytes += 4 * rows * columns;
    if (this.#weightBytes > MAX_WEIGHT_BYTES) {
      throw codedError(
        'too_large',
        `the dense matrices pass ${MAX_WEIGHT_BYTES >> 20} MB at ${name} (${rows} x ${columns}); ` +
          'list fewer objects under vocabulary.objects, or give related tools one object',
      );
    }
    const raw = Buffer.alloc(4 * rows * columns);
    for (const [row, column, weight] of entries) {
      const at = 4 * (row * columns + column);
      raw.writeFloatLE(raw.readFloatLE(at) + weight, at);
    }
    const shape = [numberField(TENSOR.dims, rows), numberField(TENSOR.dims, columns), numberField(TENSOR.type, FLOAT)];
    this.#fields.push(
      bytesField(GRAPH.initializer, [...shape, bytesField(TENSOR.name, name), bytesField(TENSOR.raw, raw)]),
    );
    return name;
  }

  node(operator: string, inputs: readonly string[], attributes: Attributes = {}, name?: string): string {
    const output = name ?? `${operator}_${this.#fields.length}`;
    this.#fields.push(
      bytesField(GRAPH.node, [
        ...inputs.map((input) => bytesField(NODE.input, input)),
        bytesField(NODE.output, output),
        bytesField(NODE.operator, operator),
        ...Object.entries(attributes).map(attribute),
      ]),
    );
    return output;
  }

  model(metadata: Readonly<Record<string, string>>): Uint8Array {
    return Buffer.concat([
      numberField(MODEL.irVersion, IR_VERSION),
      bytesField(MODEL.producer, 'tidegate'),
      bytesField(MODEL.graph, [bytesField(GRAPH.name, 'tidegate'), ...this.#fields]),
      bytesField(MODEL.opset, numberField(OPSET_VERSION_FIELD, OPSET)),
      ...Object.entries(metadata).map(([key, value]) =>
        bytesField(MODEL.metadata, [bytesField(ENTRY.key, key), bytesField(ENTRY.value, value)]),
      ),
    ]);
  }
}
