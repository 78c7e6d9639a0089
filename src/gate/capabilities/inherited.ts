import type { ToolScope } from '../../policy/policy.ts';

/** What `tidegate run` hands to the agent that it starts, and so to every gate inside that agent. */
export interface Authority {
  readonly scope: ToolScope;
  /** Absent outside `tidegate run`. An empty list means no capability at all. */
  readonly tokens?: string[] | undefined;
}

const listIn = (text: string | undefined): string[] | undefined =>
  text
    ?.split(',')
    .map((item) => item.trim())
    .filter(Boolean);

export function inheritedAuthority(env: NodeJS.ProcessEnv): Authority {
  return {
    scope: { servers: listIn(env.TIDEGATE_SERVERS) ?? 'all', tools: listIn(env.TIDEGATE_TOOLS) ?? 'all' },
    tokens: listIn(env.TIDEGATE_TOKEN),
  };
}

export function authorityVariables({ scope, tokens }: Authority): Record<string, string> {
  return {
    ...(scope.servers !== 'all' && { TIDEGATE_SERVERS: scope.servers.join(',') }),
    ...(scope.tools !== 'all' && { TIDEGATE_TOOLS: scope.tools.join(',') }),
    ...(tokens && { TIDEGATE_TOKEN: tokens.join(',') }),
  };
}
