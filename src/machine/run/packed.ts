import { type Gate, type Head, type KeyType, scoreMatrixOf, type Token } from '../compile/circuit.ts';
import type { Row } from './readout.ts';

// The circuit's parts as operations on machine words. Nothing here knows what a head or a gate means.

const WORD = 32;
const LANE = 4;

/** One token's slots as 64 bits, the first of which is position `base` of the stream. */
export class SlotBits implements Row {
  low = 0;
  high = 0;
  readonly #base: number;

  constructor(base: number) {
    this.#base = base;
  }

  static of(base: number, positions: readonly number[]): SlotBits {
    const bits = new SlotBits(base);
    for (const position of positions) {
      const index = position - base;
      if (index < 0 || index >= 2 * WORD) throw new RangeError(`position ${position} is not a slot that packs`);
      if (index < WORD) bits.low |= 1 << index;
      else bits.high |= 1 << (index - WORD);
    }
    return bits;
  }

  at(position: number): number {
    const index = position - this.#base;
    return (index < WORD ? this.low >>> index : this.high >>> (index - WORD)) & 1;
  }

  /** Sets the bits of `other` that are also in `among`. On bits, this is a maximum. */
  raise(other: SlotBits, among: SlotBits = other): void {
    this.low |= other.low & among.low;
    this.high |= other.high & among.high;
  }
}

/**
 * A ReLU unit over bits whose input peaks at exactly 1 fires on one pattern alone: every positive weight's bit set, and
 * every negative weight's bit clear. That is a mask and a comparison.
 */
export class PackedGate {
  readonly #read: SlotBits;
  readonly #pattern: SlotBits;
  readonly #inverted: boolean;
  readonly #slot: SlotBits;

  constructor(base: number, { weights, bias, scale, offset, slot }: Gate) {
    const read: number[] = [];
    const pattern: number[] = [];
    let peak = bias;
    for (const term of weights) {
      if (term[1] !== 0) read.push(term[0]);
      if (term[1] > 0) pattern.push(term[0]);
      peak += Math.max(0, term[1]);
    }
    this.#inverted = offset === 1;
    if (peak !== 1 || offset !== Number(this.#inverted) || scale !== 1 - 2 * offset) {
      throw new RangeError(`the gate that writes position ${slot} is not a Boolean unit`);
    }
    this.#read = SlotBits.of(base, read);
    this.#pattern = SlotBits.of(base, pattern);
    this.#slot = SlotBits.of(base, [slot]);
  }

  apply(bits: SlotBits): void {
    const fires =
      (bits.low & this.#read.low) === this.#pattern.low && (bits.high & this.#read.high) === this.#pattern.high;
    if (fires !== this.#inverted) bits.raise(this.#slot);
  }
}

/** One entry of Wq Wkᵀ, shifted into its head's lane, and the next entry of the same row. */
interface Term {
  readonly key: number;
  readonly weight: number;
  readonly next: Term | undefined;
}

/**
 * The heads that share a query type and a key type, scored together: each has four bits of one word, which start at
 * 8 − threshold, so the lane's top bit says whether it was reached. No score strays 8 or more from its threshold.
 */
export class PackedHeads {
  readonly key: KeyType;
  /** Nearly all of a large vocabulary's entries, which are quicker to reach side by side. */
  readonly #diagonal: Int32Array;
  readonly #rows: (Term | undefined)[];
  readonly #slots: SlotBits[] = [];
  readonly #base: number;
  #start = 0;

  constructor(base: number, key: KeyType) {
    this.key = key;
    this.#base = base;
    this.#diagonal = new Int32Array(base);
    this.#rows = new Array(base).fill(undefined);
  }

  add(head: Head): void {
    const shift = LANE * this.#slots.length;
    if (shift >= WORD) throw new RangeError(`the head "${head.name}" has no lane left`);
    this.#slots.push(SlotBits.of(this.#base, [head.slot]));
    this.#start += (8 - head.threshold) << shift;
    for (const entry of scoreMatrixOf(head)) {
      const row = entry[0];
      const weight = entry[2] << shift;
      if (row === entry[1]) this.#diagonal[row] = (this.#diagonal[row] ?? 0) + weight;
      else this.#rows[row] = { key: entry[1], weight, next: this.#rows[row] };
    }
  }

  apply(query: Token, key: Token, bits: SlotBits): void {
    let lanes = this.#start;
    for (const column of query) {
      const weight = this.#diagonal[column];
      if (weight && key.includes(column)) lanes += weight;
      for (let term = this.#rows[column]; term; term = term.next) {
        if (key.includes(term.key)) lanes += term.weight;
      }
    }
    for (const slot of this.#slots) {
      if (lanes & 8) bits.raise(slot);
      lanes >>>= LANE;
    }
  }
}
