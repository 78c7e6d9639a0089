/** A map that forgets what was set longest ago, so that clients cannot make it grow without end. */
export class Recent<V> extends Map<string, V> {
  readonly #most: number;

  constructor(most: number) {
    super();
    this.#most = most;
  }

  override set(key: string, value: V): this {
    this.delete(key);
    if (this.size >= this.#most) this.delete(this.keys().next().value as string);
    return super.set(key, value);
  }
}
