import { canonicalJson, type Json } from '../base/json.ts';
import { digest } from '../base/signing.ts';
import type { Store } from '../store/store.ts';

// A call to a proxied server passes the hook first and the proxy second. The hook leaves word of whose call it is, and
// the proxy judges it in that conversation, so that it is judged once and with every label.

interface Shared {
  readonly store: Store;
  now(): number;
}

const ANNOUNCED = 'handoff';
const CLAIMED = 'handoff-claimed';
// The host may show its own prompt between the two.
const LIFETIME_MS = 60 * 60 * 1000;

// Hosts replace the punctuation in a tool's name.
const keyOf = (tool: string, args: unknown): string =>
  digest('handoff', canonicalJson([tool.replace(/[^a-z0-9]/gi, '_'), (args ?? {}) as Json]));

export function announceCall(gate: Shared, conversation: string, tool: string, args: unknown): Promise<void> {
  const [key, expires] = [keyOf(tool, args), gate.now() + LIFETIME_MS];
  return gate.store.transact((tx) => tx.put(ANNOUNCED, key, { conversation, expires }, expires));
}

/** The conversation in which a hook saw this call, if one did. Each announcement is claimed once. */
export function claimCall(gate: Shared, tool: string, args: unknown): Promise<string | undefined> {
  const [key, now] = [keyOf(tool, args), gate.now()];
  return gate.store.transact((tx) => {
    const note = tx.get(ANNOUNCED, key) as { conversation: string; expires: number } | undefined;
    if (!note || note.expires <= now) return undefined;
    tx.delete(ANNOUNCED, key);
    tx.put(CLAIMED, `${key} ${note.conversation}`, true, now + LIFETIME_MS);
    return note.conversation;
  });
}

/** Whether a proxy took the call, and so has labelled its result. */
export function wasClaimed(gate: Shared, conversation: string, tool: string, args: unknown): Promise<boolean> {
  const key = `${keyOf(tool, args)} ${conversation}`;
  return gate.store.transact((tx) => {
    const claimed = tx.get(CLAIMED, key) !== undefined;
    if (claimed) tx.delete(CLAIMED, key);
    return claimed;
  });
}
