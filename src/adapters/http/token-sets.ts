import { TidegateError } from '../../base/errors.ts';
import { digest } from '../../base/signing.ts';
import { checkVersion } from '../../gate/states.ts';
import type { Store } from '../../store/store.ts';
import { Recent } from './recent.ts';

const TOKEN_SETS = 'service-tokens';
const MOST_KEPT = 1000;

/** Each distinct list of tokens is stored once and given out as one frozen array, which the gate verifies only once. */
export class TokenSets {
  readonly #store: Store;
  readonly #kept = new Recent<readonly string[]>(MOST_KEPT);

  constructor(store: Store) {
    this.#store = store;
  }

  async save(tokens: readonly string[]): Promise<string> {
    const name = digest('service-tokens', JSON.stringify(tokens));
    await this.#store.transact((tx) => {
      if (!tx.get(TOKEN_SETS, name)) tx.put(TOKEN_SETS, name, { version: 1, tokens });
    });
    return name;
  }

  async load(name: string): Promise<readonly string[]> {
    const kept = this.#kept.get(name);
    if (kept) return kept;
    const row = await this.#store.transact((tx) => tx.get(TOKEN_SETS, name));
    if (!row) throw new TidegateError('store_damaged', "a conversation's tokens are missing from the store");
    checkVersion(row, 'a set of tokens');
    const tokens = this.#kept.get(name) ?? Object.freeze([...(row as { tokens: string[] }).tokens]);
    this.#kept.set(name, tokens);
    return tokens;
  }
}
