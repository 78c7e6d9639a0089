import { codedError } from '../../base/errors.ts';
import type { Store, Transaction } from '../../store/store.ts';
import type { Capability } from '../../tokens/examine.ts';

// What the store knows of capabilities: which are revoked, and how often each has been used.

const REVOCATIONS = 'revocations';
const USES = 'uses';
/** Set by the first revocation, so that a gate with none reads one row for each call. */
const ANY = 'any';
/** A count outlives its capability, in case the clock is set back. */
const KEEP_COUNT_MS = 7 * 24 * 3_600_000;

export const REVOCABLE = ['id', 'subject', 'object', 'key'] as const;
export type Revocable = (typeof REVOCABLE)[number];

export type Revocation = {
  readonly kind: Revocable;
  readonly name: string;
  readonly time: number;
  /** From then on it ends only what was issued up to that instant. */
  readonly lifted?: number;
};

export const revocationRow = (kind: Revocable, name: string): string => `${kind}:${name}`;

/** The rows of which any one ends this capability. */
export function revocationRows({ object, key, lineage }: Capability): string[] {
  const links = lineage.flatMap(({ id, subject }) => [revocationRow('id', id), revocationRow('subject', subject)]);
  return [...new Set([revocationRow('object', object), revocationRow('key', key), ...links])];
}

export const anyRevoked = (tx: Transaction): boolean => tx.get(REVOCATIONS, ANY) !== undefined;

const revocationAt = (tx: Transaction, row: string): Revocation | undefined =>
  tx.get(REVOCATIONS, row) as Revocation | undefined;

/** Reads every row, with no early exit, so that a remote store learns of them all in one round. */
export function isRevoked(tx: Transaction, rows: readonly string[], issued: number): boolean {
  let revoked = false;
  for (const row of rows) {
    const revocation = revocationAt(tx, row);
    if (revocation && issued <= (revocation.lifted ?? Infinity)) revoked = true;
  }
  return revoked;
}

/** Never before a lifting, even within one millisecond or with the clock set back. */
const afterLifting = (revocation: Revocation | undefined, now: number): number =>
  Math.max(Math.floor(now), revocation?.time ?? 0, (revocation?.lifted ?? -1) + 1);

export function putRevocation(tx: Transaction, kind: Revocable, name: string, now: number): void {
  const row = revocationRow(kind, name);
  tx.put(REVOCATIONS, ANY, true);
  tx.put(REVOCATIONS, row, { kind, name, time: afterLifting(revocationAt(tx, row), now) });
}

/** False if it is not revoked. */
export function liftRevocation(tx: Transaction, kind: Revocable, name: string, now: number): boolean {
  const row = revocationRow(kind, name);
  const revocation = revocationAt(tx, row);
  if (!revocation || revocation.lifted !== undefined) return false;
  tx.put(REVOCATIONS, row, { ...revocation, lifted: Math.max(Math.floor(now), revocation.time) });
  return true;
}

/** The time to write in a new capability. One that would be revoked from the start is refused. */
export function issueTime(tx: Transaction, subject: string, object: string, now: number): number {
  const revocations = [revocationRow('subject', subject), revocationRow('object', object)].map((row) =>
    revocationAt(tx, row),
  );
  const standing = revocations.find((revocation) => revocation && revocation.lifted === undefined);
  if (!standing) return Math.max(...revocations.map((revocation) => afterLifting(revocation, now)));
  const { kind, name } = standing;
  throw codedError('revoked_capability', `the ${kind} "${name}" is revoked; tidegate token reinstate lifts that`);
}

export async function listRevocations(store: Store): Promise<Revocation[]> {
  const revocations: Revocation[] = [];
  for await (const [row, value] of store.list(REVOCATIONS)) if (row !== ANY) revocations.push(value as Revocation);
  return revocations.sort((left, right) => left.time - right.time);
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
