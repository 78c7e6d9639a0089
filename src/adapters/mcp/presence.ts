import { codeOf } from '../../base/errors.ts';
import { isObject } from '../../base/json.ts';
import type { Store } from '../../store/store.ts';

// Lets a hook leave an MCP call to the proxy that will judge it in the same conversation, so nobody is asked twice.

const SPACE = 'mcp-proxies';
const VERSION = 1;
const KEPT_MS = 30 * 24 * 3600_000;

interface Shared {
  readonly store: Store;
  now(): number;
}

const keyOf = (conversation: string, server: string): string => JSON.stringify([conversation, server]);

export function announceProxy(gate: Shared, conversation: string, server: string): Promise<void> {
  const row = { version: VERSION, pid: process.pid };
  const expires = gate.now() + KEPT_MS;
  return gate.store.transact((tx) => tx.put(SPACE, keyOf(conversation, server), row, expires));
}

/** True only while that proxy runs: a resumed session may reach the same server directly. */
export async function isProxied(gate: Shared, conversation: string, server: string): Promise<boolean> {
  const row = await gate.store.transact((tx) => tx.get(SPACE, keyOf(conversation, server)));
  if (!isObject(row) || row.version !== VERSION || typeof row.pid !== 'number') return false;
  try {
    return process.kill(row.pid, 0);
  } catch (cause) {
    if (codeOf(cause) === 'ESRCH' || codeOf(cause) === 'EPERM') return false;
    throw cause;
  }
}
