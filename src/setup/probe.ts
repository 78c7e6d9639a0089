import { randomBytes } from 'node:crypto';
import { DOCTOR_PREFIX } from '../adapters/mcp/client-gate.ts';
import { connect } from '../adapters/mcp/connect.ts';
import { anonymous } from '../adapters/mcp/upstream.ts';
import { codedError } from '../base/errors.ts';
import { authorityVariables } from '../gate/capabilities/inherited.ts';
import { withAuditLog } from '../gate/log/open-journal.ts';
import type { LocalServer } from '../policy/server-entry.ts';

/**
 * Starts a proxy as its client would, for an agent that may call nothing, and makes one call in a conversation of its
 * own. Gives the tools that it lists. Throws unless the log in `home` shows that the gate denied the call.
 */
export async function probeProxy(server: LocalServer, home: string): Promise<string[]> {
  const id = randomBytes(8).toString('hex');
  // No server has this tool, so the call is harmless even where the gate is missing.
  const tool = `tidegate_doctor_${id}`;
  const nothing = authorityVariables({ scope: { servers: 'all', tools: ['none'] } });
  const env = { ...server.env, ...nothing, TIDEGATE_CONVERSATION: `${DOCTOR_PREFIX}${id}` };
  const client = await connect({ ...server, env }, anonymous(), { prepare() {}, warn() {} });
  try {
    const { tools } = client.getServerCapabilities()?.tools ? await client.listTools() : { tools: [] };
    const answer = await client.callTool({ name: tool, arguments: {} }).catch(() => ({ isError: true }));
    const denials = await withAuditLog(home, (log) => log.latest(1, { tool, verdict: 'deny' }));
    if (answer.isError && denials.length > 0) return tools.map(({ name }) => name);
    throw codedError('not_blocked', 'a call that should be blocked left no denial in the log');
  } finally {
    await client.close();
  }
}
