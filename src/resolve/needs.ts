/**
 * Two searches of the disk are slow, and matter only in some states: for what a host loads, once the conversation is
 * `exposed`, and for files' contents, once there are `marks` of untrusted text.
 */
export type Need = 'exposed' | 'marks';

/** Lets a resolver leave those out, and remembers that it did. The session resolves again if the state shows a need. */
export class Needs {
  readonly skipped = new Set<Need>();
  readonly #known: ReadonlySet<Need>;

  constructor(known: ReadonlySet<Need> = new Set(['exposed', 'marks'])) {
    this.#known = known;
  }

  has(need: Need): boolean {
    if (!this.#known.has(need)) this.skipped.add(need);
    return this.#known.has(need);
  }
}
