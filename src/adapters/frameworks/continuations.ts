import { digest } from '../../base/signing.ts';
import type { Gate } from '../../gate/gate.ts';
import type { NoteKind } from '../../gate/notes.ts';
import { QUESTION_LIFETIME_MS } from '../../gate/questions.ts';
import { type Entry, textOf } from './entries.ts';

// With no id, a conversation is found again by a key: a digest of all its words and results, and its latest call.
// A key is used once. A history that branches off, or has no key, gets a new conversation, rebuilt from it.

/** `conversation` is null where two had the same key. */
const CONTINUATIONS: NoteKind<{ conversation: string | null }> = { space: 'framework-trail', what: 'a continuation' };

export interface Position {
  /** Where the next call is made. */
  readonly here: string;
  /** The keys of the latest step's calls. */
  readonly behind: readonly string[];
}

export const continuationKey = (here: string, callId: string): string => digest('trail', `${here} ${callId}`);

export function positionOf(history: readonly Entry[]): Position {
  let here = '';
  let latestStep = '';
  let behind: string[] = [];
  for (const entry of history) {
    if (entry.kind === 'call') {
      if (here !== latestStep) behind = [];
      latestStep = here;
      behind.push(continuationKey(here, entry.use.id));
    } else {
      const parts = entry.kind === 'result' ? [entry.id, entry.value] : [entry];
      here = digest('position', here + textOf(...parts));
    }
  }
  return { here, behind };
}

/** A call that waits for an answer has brought nothing in yet, so equal keys mean equal state and the latest will do. */
export function saveContinuation(gate: Gate, key: string, conversation: string, isWaiting: boolean): Promise<void> {
  return gate.notes.update((notes) => {
    const row = gate.hash(key);
    const other = notes.get(CONTINUATIONS, row);
    const isShared = !isWaiting && other !== undefined && other.conversation !== conversation;
    notes.put(CONTINUATIONS, row, { conversation: isShared ? null : conversation }, gate.now() + QUESTION_LIFETIME_MS);
  });
}

export function takeContinuation(gate: Gate, keys: readonly string[]): Promise<string | undefined> {
  return gate.notes.update((notes) => {
    let found: string | undefined;
    for (const row of keys.map(gate.hash)) {
      found ??= notes.get(CONTINUATIONS, row)?.conversation ?? undefined;
      notes.delete(CONTINUATIONS, row);
    }
    return found;
  });
}
