import type { z } from 'zod';
import { scopeOf } from '../../gate/terms.ts';
import type { Policy } from '../../policy/policy.ts';
import type { Binding } from './credentials.ts';
import { Problem } from './problem.ts';
import type { BINDING } from './requests.ts';
import type { TokenSets } from './token-sets.ts';

export function checkRole({ agents }: Policy, role: string | undefined): void {
  if (role === undefined || agents.some((agent) => agent.role === role)) return;
  const roles = agents.map((agent) => agent.role).join(', ') || 'none';
  throw new Problem('invalid_input', `the policy declares no role ${JSON.stringify(role)}; it has ${roles}`, 'role');
}

/** The stored form of a role, scope, subject and tokens as a client gave them. */
export async function bindingOf(tokenSets: TokenSets, given: z.infer<typeof BINDING>): Promise<Binding> {
  const { role, scope, subject, tokens } = given;
  return {
    role,
    subject,
    scope: scope && scopeOf({ tools: scope.tools ?? 'all', servers: scope.servers ?? 'all' }),
    tokenSet: tokens && (await tokenSets.save(tokens)),
  };
}
