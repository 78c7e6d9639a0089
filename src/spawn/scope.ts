import type { ToolScope } from '../policy/policy.ts';

type Names = ToolScope['tools'];

/** How scopes, checks and manifests spell a tool: `server.tool`, or its bare name when it is on no server. */
export const fullName = (tool: string, server?: string): string => (server === undefined ? tool : `${server}.${tool}`);

const lists = (names: Names, name: string): boolean => names === 'all' || names.includes(name);

/** A bare name in `tools` covers that tool on every server in scope. A tool on no server has only `tools` to pass. */
export function inScope(scope: ToolScope, tool: string, server?: string): boolean {
  if (server !== undefined && !lists(scope.servers, server)) return false;
  return lists(scope.tools, tool) || lists(scope.tools, fullName(tool, server));
}

function intersect(parent: Names, child: Names = 'all'): Names {
  if (child === 'all') return parent;
  return Object.freeze([...new Set(child)].filter((name) => lists(parent, name)));
}

/** A child keeps only what both it and its parent list. A set that it leaves out is its parent's. */
export const narrow = (parent: ToolScope, child: Partial<ToolScope>): ToolScope =>
  Object.freeze({ servers: intersect(parent.servers, child.servers), tools: intersect(parent.tools, child.tools) });
