import { visible } from '../base/text.ts';
import { quote, suggest } from '../policy/place.ts';
import type { Agent, Policy } from '../policy/policy.ts';
import { LEGS } from '../policy/rows.ts';
import type { SpawnCheck } from '../spawn/check.ts';
import { findingOf, nameList, undeclaredIn } from '../spawn/describe.ts';
import { agentIn } from '../spawn/roles.ts';
import { columns, usageError } from './command.ts';

export const TOOLS_OPTION = {
  type: 'string',
  multiple: true,
  value: 'A,B,C',
  help: 'the tools that the agent holds; may be repeated',
} as const;

/** The names in `--tools`. An empty list is more often an unset variable than a wish, so it is refused. */
export function toolList(lists: readonly string[]): string[] {
  const names = lists.flatMap((list) => list.split(/[\s,]+/)).filter(Boolean);
  if (names.length === 0) throw usageError('--tools is empty; give names parted by commas, as in fs.read,web.fetch');
  return [...new Set(names)];
}

export function declaredAgent(policy: Policy, role: string): Agent {
  const agent = agentIn(policy, role);
  if (agent) return agent;
  const roles = policy.agents.map((declared) => declared.role);
  throw usageError(`the policy declares no agent ${quote(role)}. ${suggest(role, roles)}`);
}

export function renderCheck(check: SpawnCheck): string {
  const undeclared = undeclaredIn(check);
  const envelopes = check.heldOut.filter(({ reason }) => reason === 'outer-envelope').map(({ tool }) => tool);
  const rows = LEGS.map((leg): string[] => [leg, nameList(check.legs[leg]) || '-']);
  if (envelopes.length > 0) rows.push(['held out', `${nameList(envelopes)} (outer-envelope: a whole CLI, not a call)`]);
  if (undeclared.length > 0) rows.push(['held out', `${nameList(undeclared)} (undeclared-tool: may bring any leg)`]);
  // Every name is given, since a shortened list could not be acted on.
  if (check.drop.length > 0 && check.decision !== 'guarded') {
    rows.push(['fewest to drop', check.drop.map(visible).join(', ')]);
  }
  return `${check.decision.toUpperCase()}: ${findingOf(check)}.\n${columns(rows, '  ')}`;
}

export const checkAsJson = ({ heldOut, chain: _, ...check }: SpawnCheck): object => ({ ...check, held_out: heldOut });
