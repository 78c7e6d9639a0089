import { resolve } from 'node:path';
import { defaultHome } from '../../base/home.ts';
import type { Call } from '../../gate/contract.ts';
import { packForLaunch, servedFolders } from '../../policy/launch.ts';
import type { PackChoice } from '../../policy/layers.ts';
import type { Policy } from '../../policy/policy.ts';
import { findTool } from '../../policy/rows.ts';
import type { ToolUse } from './event.ts';
import type { Host, Place, ServerEntry } from './host.ts';
import { textsIn } from './settings.ts';

/** What the host's settings say about the MCP server that a call goes to. */
export interface Route {
  readonly packs: readonly PackChoice[];
  /** It is behind a proxy that shares this gate's state. */
  readonly proxied: boolean;
  /** Where it starts relative paths from. */
  readonly cwd?: string | undefined;
}

const CODING = { pack: 'coding' };
export const BUILT_IN: Route = { packs: [CODING], proxied: false };

const TIDEGATE = /(?:^|[/\\])(?:tidegate(?:@[\w.-]+|\.cmd)?|dist[/\\]cli\.c?js)$/;

/** For `tidegate proxy ... -- SERVER`: the server, as far as the line shows it. */
function behindProxy({ command, args }: ServerEntry): ServerEntry | undefined {
  const words = textsIn([command ?? '', ...(args ?? [])]);
  const at = words.indexOf('proxy');
  if (at < 1 || !TIDEGATE.test(words[at - 1] ?? '')) return undefined;
  const [inner, ...rest] = words.includes('--', at) ? words.slice(words.indexOf('--', at) + 1) : [];
  return { command: inner, args: rest };
}

export async function routeOf(host: Host, { mcp }: ToolUse, place: Place, home: string): Promise<Route> {
  const entry = mcp && (await host.server(mcp, place));
  if (!mcp || !entry) return BUILT_IN;
  const inner = behindProxy(entry);
  const launch = inner ?? entry;
  const pack = packForLaunch(launch);
  return {
    packs: pack ? [CODING, { pack, server: mcp.server }] : [CODING],
    proxied: inner !== undefined && defaultHome({ ...place.env, ...entry.env }) === home,
    cwd: resolve(place.workspace, servedFolders(launch)[0] ?? ''),
  };
}

export function callOf(policy: Policy, { name, args, mcp }: ToolUse, cwd: string): Call {
  if (!mcp) return { tool: name, args, cwd };
  // A server's `read_file` is not the host's, and an operator may write a row under the host's long name.
  const isBuiltIn = findTool(policy, mcp.tool, mcp.server)?.origin.startsWith('packs/coding.yaml');
  return { tool: isBuiltIn || findTool(policy, name) ? name : mcp.tool, server: mcp.server, args, cwd };
}
