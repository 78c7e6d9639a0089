import { digest } from '../../base/signing.ts';
import type { Gate } from '../../gate/gate.ts';
import { QUESTION_LIFETIME_MS } from '../../gate/questions.ts';
import { type Entry, textOf } from './entries.ts';

// With no id, a conversation is found again by its trail: a digest of all its words and results, and its latest call.
// A trail is followed once. A history that branches off, or leaves none, gets a new conversation, rebuilt from it.

const TRAILS = 'framework-trail';

/** `conversation` is null where two left the same trail. */
type Trail = { readonly version: 1; readonly conversation: string | null };

export interface Position {
  /** Where the next call is made. */
  readonly here: string;
  /** The trails that the latest step's calls left. */
  readonly behind: readonly string[];
}

export const trailOf = (here: string, callId: string): string => digest('trail', `${here} ${callId}`);

export function positionOf(history: readonly Entry[]): Position {
  let here = '';
  let latestStep = '';
  let behind: string[] = [];
  for (const entry of history) {
    if (entry.kind === 'call') {
      if (here !== latestStep) behind = [];
      latestStep = here;
      behind.push(trailOf(here, entry.use.id));
    } else {
      const parts = entry.kind === 'result' ? [entry.id, entry.value] : [entry];
      here = digest('position', here + textOf(...parts));
    }
  }
  return { here, behind };
}

/** A call that waits for an answer has brought nothing in yet, so equal trails mean equal state and the latest will do. */
export function leaveTrail(gate: Gate, trail: string, conversation: string, isWaiting: boolean): Promise<void> {
  return gate.store.transact((tx) => {
    const key = gate.hash(trail);
    const other = tx.get(TRAILS, key) as Trail | undefined;
    const isShared = !isWaiting && other !== undefined && other.conversation !== conversation;
    const row: Trail = { version: 1, conversation: isShared ? null : conversation };
    tx.put(TRAILS, key, row, gate.now() + QUESTION_LIFETIME_MS);
  });
}

export function followTrail(gate: Gate, trails: readonly string[]): Promise<string | undefined> {
  return gate.store.transact((tx) => {
    let found: string | undefined;
    for (const key of trails.map(gate.hash)) {
      const row = tx.get(TRAILS, key) as Trail | undefined;
      if (row?.version === 1) found ??= row.conversation ?? undefined;
      tx.delete(TRAILS, key);
    }
    return found;
  });
}
