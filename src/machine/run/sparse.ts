import type { Bundle, Ruling } from '../bundle.ts';
import type { Circuit, Head, Token } from '../compile/circuit.ts';
import { TOKEN_TYPES, TYPE } from '../compile/layout.ts';
import { PackedGate, PackedHeads, SlotBits } from './packed.ts';
import { readRuling } from './readout.ts';
import { tokenize } from './tokenize.ts';

/** By the query's type, one group for each type of key. */
function packHeads(base: number, heads: readonly Head[]): PackedHeads[][] {
  return TOKEN_TYPES.map((type) => {
    const groups = new Map<string, PackedHeads>();
    for (const head of heads.filter(({ query }) => query === type)) {
      const group = groups.get(head.key) ?? new PackedHeads(base, head.key);
      groups.set(head.key, group);
      group.add(head);
    }
    return [...groups.values()];
  });
}

/** The forward pass with the zeros left out: its cost follows the bundle, whatever the size of the vocabulary. */
export function sparseExecutor(circuit: Circuit): (bundle: Bundle) => Ruling {
  const { layout, policyToken } = circuit;
  const base = layout.names.length;
  const headsOf = packHeads(base, circuit.heads);
  const tokenGates = circuit.tokenLayers.flat().map((gate) => new PackedGate(base, gate));
  const outputGates = circuit.outputLayers.flat().map((gate) => new PackedGate(base, gate));
  const pooled = SlotBits.of(base, circuit.pooled);

  const slotsOf = (token: Token, request: Token | undefined, handover: Token | undefined): SlotBits => {
    const bits = new SlotBits(base);
    for (const heads of headsOf[token[0]] ?? []) {
      const key = heads.key === 'policy' ? policyToken : heads.key === 'request' ? request : handover;
      if (key) heads.apply(token, key, bits);
    }
    for (const gate of tokenGates) gate.apply(bits);
    return bits;
  };

  // The output and policy tokens are no head's query, so their share of the pool is the same for every bundle.
  const resting = slotsOf([TYPE.output], undefined, undefined);

  return (bundle) => {
    const tokens = tokenize(layout, bundle);
    const request = tokens[0];
    const handover = tokens[1]?.[0] === TYPE.handover ? tokens[1] : undefined;
    const output = new SlotBits(base);
    output.raise(resting);

    let capabilities = 0;
    let first: number | undefined;
    for (const token of tokens) {
      const bits = slotsOf(token, request, handover);
      output.raise(bits, pooled);
      if (token[0] !== TYPE.capability) continue;
      if (bits.at(circuit.authority)) first ??= capabilities;
      capabilities++;
    }
    for (const gate of outputGates) gate.apply(output);
    return readRuling(circuit, output, bundle.request.objections, first);
  };
}
