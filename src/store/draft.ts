import type { Json } from '../base/json.ts';
import { type Row, rowKey, toRow } from './row.ts';
import type { LogEntry, Transaction } from './store.ts';

/** What is committed, as seen under the store's lock. */
export interface Committed {
  row(key: string): Row | undefined;
  lastEntry(): LogEntry | undefined;
  entryAt(seq: number): LogEntry | undefined;
}

export type Outcome = { readonly value: unknown } | { readonly error: unknown };

export type Work = (draft: Draft) => unknown;

/** The changes of the transactions that will share one commit. */
export class Draft implements Transaction {
  /** Null is a deleted row. */
  readonly rows = new Map<string, Row | null>();
  readonly appended: LogEntry[] = [];
  droppedThrough = 0;
  readonly #committed: Committed;
  readonly #undo: (() => void)[] = [];

  constructor(committed: Committed) {
    this.#committed = committed;
  }

  /** Runs one transaction. If it throws, the draft is as it was. */
  attempt(work: Work): Outcome {
    const { droppedThrough } = this;
    const appended = this.appended.length;
    this.#undo.length = 0;
    try {
      return { value: work(this) };
    } catch (error) {
      for (const undo of this.#undo.reverse()) undo();
      this.appended.length = appended;
      this.droppedThrough = droppedThrough;
      return { error };
    }
  }

  /** The row as it now stands, by its row key. */
  row(key: string): Row | undefined {
    return this.rows.has(key) ? (this.rows.get(key) ?? undefined) : this.#committed.row(key);
  }

  /** Replaces or deletes a row, by its row key. */
  change(key: string, row: Row | null): void {
    const before = this.rows.get(key);
    this.#undo.push(() => (before === undefined ? this.rows.delete(key) : this.rows.set(key, before)));
    this.rows.set(key, row);
  }

  get(space: string, key: string): Json | undefined {
    const row = this.row(rowKey(space, key));
    return row && JSON.parse(row.value);
  }

  put(space: string, key: string, value: Json, expires?: number): void {
    const row = toRow(rowKey(space, key), value, expires);
    this.change(row.key, row);
  }

  delete(space: string, key: string): void {
    this.change(rowKey(space, key), null);
  }

  lastEntry(): LogEntry | undefined {
    return this.appended.at(-1) ?? this.#committed.lastEntry();
  }

  entryAt(seq: number): LogEntry | undefined {
    if (seq <= this.droppedThrough) return undefined;
    return this.appended.find((entry) => entry.seq === seq) ?? this.#committed.entryAt(seq);
  }

  append(entry: LogEntry): void {
    this.appended.push(entry);
  }

  dropEntries(seq: number): void {
    this.droppedThrough = Math.max(this.droppedThrough, seq);
  }
}
