import type { Bundle, Ruling, Verdict } from './bundle.ts';
import type { Circuit, Gate } from './compile/circuit.ts';
import { TOKEN_TYPES } from './compile/layout.ts';
import { forward } from './run/dense.ts';
import { affine } from './run/readout.ts';

/** One decision from tokens to logits, as plain JSON. Lists "by token" follow the order of `tokens`. */
export interface Walk {
  /** The names of the token matrix's columns. */
  readonly columns: readonly string[];
  readonly tokens: readonly WalkedToken[];
  /** The fourteen heads, then those that fetch context. */
  readonly heads: readonly WalkedHead[];
  /** Each has a value for every token. */
  readonly tokenGates: readonly (GateSummary & { readonly values: readonly number[] })[];
  /** The output token's slots after the max-pool. */
  readonly pooled: readonly { readonly slot: string; readonly value: number }[];
  readonly outputGates: readonly (GateSummary & { readonly value: number })[];
  readonly logits: Readonly<Record<Verdict, number>>;
  readonly ruling: Ruling;
}

export interface WalkedToken {
  /** Such as `request` or `capability 2`. */
  readonly label: string;
  readonly type: string;
  /** Its row of the token matrix. */
  readonly values: readonly number[];
  /** The names of the columns that are set, spare ones included. */
  readonly set: readonly string[];
}

export interface WalkedHead {
  readonly name: string;
  readonly slot: string;
  /** The type of the tokens that ask, and the index of the one that they attend to (null if the bundle has none). */
  readonly query: string;
  readonly key: number | null;
  readonly threshold: number;
  /** By token: q · k, or null where the token does not ask. */
  readonly scores: readonly (number | null)[];
  /** By token: 1 where the score reaches the threshold. */
  readonly mask: readonly number[];
}

export interface GateSummary {
  readonly slot: string;
  readonly kind: Gate['kind'];
  /** Such as `matches and not barred`. */
  readonly formula: string;
}

export const nameAt = ({ stream }: Circuit, position: number): string => stream[position] ?? `#${position}`;

export function summarise(circuit: Circuit, { kind, weights, scale, slot }: Gate): GateSummary {
  const inputs = weights.map(([position, weight]) => `${weight * scale < 0 ? 'not ' : ''}${nameAt(circuit, position)}`);
  return { slot: nameAt(circuit, slot), kind, formula: inputs.join(` ${kind} `) };
}

export function walk(circuit: Circuit, bundle: Bundle): Walk {
  const { tokens, attention, stream, output, ruling } = forward(circuit, bundle);
  const { names, width } = circuit.layout;
  const counts = { capability: 0, confirmation: 0 };
  return {
    columns: names.slice(0, width),
    tokens: tokens.map((token, index) => {
      const type = TOKEN_TYPES[token[0]] ?? 'output';
      return {
        label: type === 'capability' || type === 'confirmation' ? `${type} ${++counts[type]}` : type,
        type,
        values: [...(stream[index]?.subarray(0, width) ?? [])],
        set: token.map((column) => nameAt(circuit, column)),
      };
    }),
    heads: attention.map(({ head: { name, slot, query, threshold }, key, scores, mask }) => {
      return { name, slot: nameAt(circuit, slot), query, key: key ?? null, threshold, scores, mask };
    }),
    tokenGates: circuit.tokenLayers.flat().map((gate) => ({
      ...summarise(circuit, gate),
      values: stream.map((row) => row[gate.slot] ?? 0),
    })),
    pooled: circuit.pooled.map((slot) => ({ slot: nameAt(circuit, slot), value: output[slot] ?? 0 })),
    outputGates: circuit.outputLayers
      .flat()
      .map((gate) => ({ ...summarise(circuit, gate), value: output[gate.slot] ?? 0 })),
    logits: {
      allow: affine(circuit.logits.allow, output),
      escalate: affine(circuit.logits.escalate, output),
      deny: affine(circuit.logits.deny, output),
    },
    ruling,
  };
}
