import { codeOf } from '../../base/errors.ts';
import { actionOf, GATE_ISSUER } from '../../machine/vocabulary.ts';
import type { Policy, Row } from '../../policy/policy.ts';
import { UNDECLARED } from '../../policy/rows.ts';
import { PHASE_PREFIX, PHASE_ROW } from '../../resolve/tool.ts';
import { toolsNamed } from '../../spawn/legs.ts';
import { isDischarge } from '../../tokens/discharge.ts';
import { type Capability, capabilityOf } from '../../tokens/examine.ts';
import { parseToken } from '../../tokens/format.ts';
import { type Duration, expiryOf } from '../../tokens/terms.ts';
import type { Constraints } from '../../values/constraint.ts';
import type { Capabilities } from './capabilities.ts';

interface Issuer {
  readonly policy: Policy;
  readonly capabilities: Capabilities;
  now(): number;
}

export interface TokenRequest {
  readonly tools: readonly string[];
  /** The phase whose artefact it may emit. */
  readonly phase: string | undefined;
  readonly expiresIn: Duration;
  /** The tokens of a caller that was itself started by `tidegate run`. */
  readonly inherited: readonly string[] | undefined;
}

interface Need {
  readonly object: string;
  readonly rights: readonly string[];
  readonly scope: Constraints | undefined;
}

/** A token that has ended gives its holder nothing, so it gives a child nothing, and the others still serve. */
const ENDED = ['expired_capability', 'revoked_capability', 'uses_exhausted'];

function rowsNamed(policy: Policy, name: string): (readonly [string, Row])[] {
  const tools = toolsNamed(policy, name);
  if (tools.length === 0) return [[name, name.startsWith(PHASE_PREFIX) ? PHASE_ROW : UNDECLARED]];
  return tools.flatMap((tool) => [tool, ...tool.cases].map(({ row }) => [tool.name, row] as const));
}

function needsOf(policy: Policy, tools: readonly string[]): Need[] {
  const needs = new Map<string, Need>();
  for (const [name, row] of tools.flatMap((tool) => rowsNamed(policy, tool))) {
    if (row.deny) continue;
    const { object, right } = actionOf(name, row);
    const key = JSON.stringify([object, row.scope]);
    needs.set(key, { object, rights: [...new Set([...(needs.get(key)?.rights ?? []), right])], scope: row.scope });
  }
  return [...needs.values()];
}

function capabilityIn(text: string): Capability | undefined {
  try {
    return capabilityOf(parseToken(text));
  } catch {
    return undefined;
  }
}

/** Tokens for exactly these tools. An agent that holds tokens itself gets no new ones, only narrower copies. */
export async function tokensForAgent(gate: Issuer, request: TokenRequest): Promise<string[]> {
  const { phase, expiresIn, inherited } = request;
  const tools = request.tools.filter((name) => !name.startsWith(PHASE_PREFIX));
  const needs = needsOf(gate.policy, phase === undefined ? tools : [...tools, PHASE_PREFIX + phase]);
  const expires = expiryOf({ expiresIn }, gate.now()) as number;
  const tokens: string[] = [];
  if (!inherited) {
    for (const need of needs) tokens.push(await gate.capabilities.issue({ ...need, issuer: GATE_ISSUER, expiresIn }));
    return tokens;
  }
  for (const text of inherited) {
    const held = capabilityIn(text);
    if (!held) continue;
    const wanted = needs.filter(({ object }) => object === held.object).flatMap(({ rights }) => rights);
    const rights = held.rights.filter((right) => wanted.includes(right));
    if (rights.length === 0) continue;
    try {
      tokens.push(await gate.capabilities.attenuate(text, { rights, ...(expires < held.expires && { expires }) }));
    } catch (cause) {
      if (!ENDED.includes(codeOf(cause) ?? '')) throw cause;
    }
  }
  // A discharge covers its link's descendants, and is worth nothing without one.
  return [...tokens, ...inherited.filter(isDischarge)];
}
