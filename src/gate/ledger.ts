import type { Transaction } from '../store/store.ts';
import type { Capability } from '../tokens/examine.ts';

// What the store knows of capabilities: which are revoked, and how often each has been used.

export const REVOCATIONS = 'revocations';
const USES = 'uses';
/** Set by the first revocation, so that a gate with none reads one row for each call. */
const ANY = 'any';
/** A count outlives its capability, in case the clock is set back. */
const KEEP_COUNT_MS = 7 * 24 * 3_600_000;

export const REVOCABLE = ['id', 'subject', 'object', 'key'] as const;
export type Revocable = (typeof REVOCABLE)[number];

export const revocationRow = (kind: Revocable, name: string): string => `${kind}:${name}`;

/** The rows of which any one ends this capability. */
export function revocationRows({ object, key, lineage }: Capability): string[] {
  const links = lineage.flatMap(({ id, subject }) => [revocationRow('id', id), revocationRow('subject', subject)]);
  return [...new Set([revocationRow('object', object), revocationRow('key', key), ...links])];
}

export const anyRevoked = (tx: Transaction): boolean => tx.get(REVOCATIONS, ANY) !== undefined;

/** Reads every row, with no early exit, so that a remote store learns of them all in one round. */
export const isRevoked = (tx: Transaction, rows: readonly string[]): boolean =>
  rows.filter((row) => tx.get(REVOCATIONS, row) !== undefined).length > 0;

export function putRevocation(tx: Transaction, kind: Revocable, name: string, time: number): void {
  tx.put(REVOCATIONS, ANY, true);
  tx.put(REVOCATIONS, revocationRow(kind, name), { kind, name, time });
}

const usesOf = (tx: Transaction, id: string): number => Number(tx.get(USES, id) ?? 0);

/** The least that any link has left. Infinity if none sets a number. */
export function usesLeft(tx: Transaction, { lineage }: Capability): number {
  let left = Infinity;
  for (const { id, uses } of lineage) if (uses !== undefined) left = Math.min(left, uses - usesOf(tx, id));
  return left;
}

/** Counts one use against every link, so that deriving a child earns no more. */
export function spendUse(tx: Transaction, capability: Capability): boolean {
  if (!(usesLeft(tx, capability) > 0)) return false;
  for (const { id, uses, expires } of capability.lineage) {
    if (uses !== undefined) tx.put(USES, id, usesOf(tx, id) + 1, expires + KEEP_COUNT_MS);
  }
  return true;
}
