import type { Agent, Policy, ToolScope } from '../policy/policy.ts';
import { toolsNamed } from './legs.ts';
import { fullName, inScope } from './scope.ts';

/** Stands for the tools of a server whose list is not known. */
export const ANY_TOOL = '*';

export const agentIn = (policy: Policy, role: string | undefined): Agent | undefined =>
  policy.agents.find((agent) => agent.role === role);

function toolsOnServer(policy: Policy, server: string): string[] {
  const rows = policy.tools
    .filter((tool) => (tool.server === undefined ? tool.name.startsWith(`${server}.`) : tool.server === server))
    .map((tool) => fullName(tool.name, tool.server));
  return rows.length === 0 || Object.hasOwn(policy.servers, server) ? [...rows, fullName(ANY_TOOL, server)] : rows;
}

/** The names that a scope covers. Where it lists servers and no tools, those servers' tools. */
export function toolsIn(policy: Policy, { servers, tools }: ToolScope): readonly string[] {
  if (tools !== 'all') return tools;
  if (servers !== 'all') return servers.flatMap((server) => toolsOnServer(policy, server));
  const rows = policy.tools.map(({ name, server }) => fullName(name, server));
  const wholeServers = Object.keys(policy.servers).map((server) => fullName(ANY_TOOL, server));
  return [...rows.filter((name) => !name.startsWith('adapter.')), ...wholeServers];
}

/** Whether a scope covers everything that a name in a list stands for. */
export function covers(policy: Policy, scope: ToolScope, name: string): boolean {
  const tools = toolsNamed(policy, name);
  return tools.length === 0 ? inScope(scope, name) : tools.every((tool) => inScope(scope, tool.name, tool.server));
}
