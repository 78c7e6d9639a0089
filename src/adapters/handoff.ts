import { canonicalJson, type Json } from '../base/json.ts';
import { digest } from '../base/signing.ts';
import type { Call } from '../gate/contract.ts';
import type { Gate } from '../gate/gate.ts';

// A call to a proxied server passes the hook first and the proxy second. The hook leaves word of whose call it is, and
// the proxy judges it in that conversation, so that it is judged once and with every label.

type Shared = Pick<Gate, 'store' | 'now' | 'conversation'>;

/** `tool` is the hook's name for the call. */
type Note = { readonly conversation: string; readonly expires: number; readonly tool?: string };

const ANNOUNCED = 'handoff';
const CLAIMED = 'handoff-claimed';
// The host may show its own prompt between the two.
const LIFETIME_MS = 60 * 60 * 1000;

// Hosts replace the punctuation in a tool's name.
export const handoffId = (tool: string, args: unknown): string =>
  digest('handoff', canonicalJson([tool.replace(/[^a-z0-9]/gi, '_'), (args ?? {}) as Json]));

/** `call.id` is its `handoffId`. */
export function announceCall(gate: Shared, conversation: string, { id = '', tool }: Call): Promise<void> {
  const expires = gate.now() + LIFETIME_MS;
  return gate.store.transact((tx) => tx.put(ANNOUNCED, id, { conversation, expires, tool }, expires));
}

/** The conversation in which a hook saw this call, if one did. Each announcement is claimed once. */
export async function claimCall(gate: Shared, tool: string, args: unknown): Promise<string | undefined> {
  const [id, now] = [handoffId(tool, args), gate.now()];
  const note = await gate.store.transact((tx) => {
    const found = tx.get(ANNOUNCED, id) as Note | undefined;
    if (!found || found.expires <= now) return undefined;
    tx.delete(ANNOUNCED, id);
    tx.put(CLAIMED, `${id} ${found.conversation}`, true, now + LIFETIME_MS);
    return found;
  });
  // The hook counted the call in case no proxy took it. From here on its result is held until it is labelled.
  if (note?.tool)
    await gate
      .conversation({ id: note.conversation })
      .session.take({ kind: 'cancelled', call: { id, tool: note.tool, args: {} } });
  return note?.conversation;
}

/** Whether a proxy took the call, and so has labelled its result. */
export function wasClaimed(gate: Shared, conversation: string, { id }: Call): Promise<boolean> {
  const key = `${id} ${conversation}`;
  return gate.store.transact((tx) => {
    const claimed = tx.get(CLAIMED, key) !== undefined;
    if (claimed) tx.delete(CLAIMED, key);
    return claimed;
  });
}
