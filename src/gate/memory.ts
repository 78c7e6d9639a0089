import type { Mark } from '../kernel/state.ts';
import { LASTING, withTables } from './conversations.ts';
import type { Journal } from './log/journal.ts';

export interface MemoryEntry {
  readonly key: string;
  /** A file's path, or `store:NAME`. */
  readonly name: string;
  readonly time: number;
}

/** Files and stores that were written after exposure, and count as untrusted until a person clears them. */
export class Memory {
  readonly #journal: Journal;
  readonly #now: () => number;

  /** @internal */
  constructor(journal: Journal, now: () => number) {
    this.#journal = journal;
    this.#now = now;
  }

  async list(): Promise<MemoryEntry[]> {
    const all: MemoryEntry[] = [];
    for await (const [key, row] of this.#journal.store.list(LASTING, 'tainted:')) {
      const { name, time } = row as Mark;
      all.push({ key: key.slice('tainted:'.length), name, time });
    }
    return all;
  }

  /** False if nothing with this key is marked. */
  clear(key: string): Promise<boolean> {
    return this.#journal.transact(this.#now(), (tx, record) =>
      withTables(tx, '', ({ lasting }) => {
        if (!lasting.get('tainted', key)) return false;
        lasting.put('tainted', key, undefined);
        record({ type: 'memory_cleared', key });
        return true;
      }),
    );
  }
}
