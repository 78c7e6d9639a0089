import { codedError } from '../base/errors.ts';
import { type Committed, Draft, type Outcome, type Work } from './draft.ts';
import type { Row } from './row.ts';
import type { LogEntry } from './store.ts';

/** Row keys and entry numbers. */
export interface Wanted {
  readonly keys: Set<string>;
  readonly seqs: Set<number>;
}

/** Whatever was asked for and is not here does not exist. */
export interface Fetched {
  readonly rows: readonly Row[];
  readonly entries: readonly LogEntry[];
}

/** Each round learns at least one more row, so only a transaction that reads at random comes near this. */
const MOST_ROUNDS = 1000;

/**
 * Runs synchronous transactions against a database that can only be read asynchronously. What has not been fetched
 * reads as absent; then it is fetched and they all run again. Only a round that guessed at nothing counts.
 */
export async function rehearse(
  works: readonly Work[],
  last: LogEntry | undefined,
  fetch: (wanted: Wanted) => Promise<Fetched>,
): Promise<{ draft: Draft; outcomes: Outcome[] }> {
  const rows = new Map<string, Row | undefined>();
  const entries = new Map<number, LogEntry | undefined>();
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const wanted = { keys: new Set<string>(), seqs: new Set<number>() };
    const committed: Committed = {
      row: (key) => recall(rows, key, wanted.keys),
      entryAt: (seq) => recall(entries, seq, wanted.seqs),
      lastEntry: () => last,
    };
    const draft = new Draft(committed);
    const outcomes = works.map((work) => draft.attempt(work));
    if (wanted.keys.size + wanted.seqs.size === 0) return { draft, outcomes };

    const fetched = await fetch(wanted);
    for (const key of wanted.keys) rows.set(key, undefined);
    for (const seq of wanted.seqs) entries.set(seq, undefined);
    for (const row of fetched.rows) rows.set(row.key, row);
    for (const entry of fetched.entries) entries.set(entry.seq, entry);
  }
  throw codedError('internal_error', `a transaction still read new rows after ${MOST_ROUNDS} rounds`);
}

function recall<K, V>(known: ReadonlyMap<K, V>, key: K, wanted: Set<K>): V | undefined {
  if (!known.has(key)) wanted.add(key);
  return known.get(key);
}
