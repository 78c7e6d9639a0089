import type { Json } from '../base/json.ts';

/** One sealed line of the audit log. The store keeps it as it is. */
export interface LogEntry {
  readonly seq: number;
  readonly body: string;
  readonly signature: string;
}

/** Reads see the transaction's own writes. Values are never changed after `put` or `get`. */
export interface Transaction {
  get(space: string, key: string): Json | undefined;
  /** After `expires` (epoch milliseconds) `sweep` may drop the row; until then `get` still returns it. */
  put(space: string, key: string, value: Json, expires?: number): void;
  delete(space: string, key: string): void;
  lastEntry(): LogEntry | undefined;
  append(entry: LogEntry): void;
}

export interface Store {
  /** False if nothing outlives the process. */
  readonly durable: boolean;
  /**
   * Runs `work` atomically and in series with every other transaction, on any process or machine. If it throws,
   * nothing is kept. A remote store runs it again as it learns which rows it needs, so `work` must touch nothing but
   * `tx`, and must not read a key that it has just drawn at random.
   */
  transact<T>(work: (tx: Transaction) => T): Promise<T>;
  /** Rows whose key starts with `prefix`, in key order. */
  list(space: string, prefix?: string): AsyncIterable<readonly [key: string, value: Json]>;
  /** Drops every row of `space` whose key starts with `prefix`. */
  clear(space: string, prefix: string): Promise<void>;
  /** Drops the rows that expired before `now`. */
  sweep(now: number): Promise<void>;
  /** The log in order, streamed, from `seq` on. */
  entries(seq?: number): AsyncIterable<LogEntry>;
  close(): Promise<void>;
}
