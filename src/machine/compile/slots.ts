/** Gives out the positions of the residual stream by name, after the token's own columns. */
export class Slots {
  readonly stream: string[];
  readonly #positions = new Map<string, number>();

  constructor(columns: readonly string[]) {
    this.stream = [...columns];
  }

  add(name: string): number {
    const position = this.stream.push(name) - 1;
    this.#positions.set(name, position);
    return position;
  }

  at(name: string): number {
    const position = this.#positions.get(name);
    if (position === undefined) throw new RangeError(`the slot "${name}" is read before it is written`);
    return position;
  }
}
