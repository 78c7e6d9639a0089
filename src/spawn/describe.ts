import { shorten, visible } from '../base/text.ts';
import type { SpawnCheck, SpawnReason } from './check.ts';

const MOST_NAMES = 8;

export function nameList(names: readonly string[]): string {
  const shown = names.slice(0, MOST_NAMES).map((name) => visible(shorten(name, 100)));
  const more = names.length - shown.length;
  return `${shown.join(', ')}${more > 0 ? ` and ${more} more` : ''}`;
}

const TRIFECTA = 'holds private data, untrusted input and a way out';

const FINDINGS: Readonly<Record<SpawnReason, string>> = {
  within_two_legs: 'holds at most two of the three legs',
  calls_are_gated: `${TRIFECTA}, and the gate checks each of its calls`,
  lethal_trifecta: `${TRIFECTA}, so one injected instruction could steal the data`,
  trifecta_allowed: `${TRIFECTA}; allow_trifecta lets it start, and one injected instruction could steal the data`,
  undeclared_tools: 'holds undeclared tools, which the policy forbids',
  enforcement_off: 'would be refused, but the Rule of Two is switched off',
};

export const undeclaredIn = (check: SpawnCheck): string[] =>
  check.heldOut.filter(({ reason }) => reason === 'undeclared-tool').map(({ tool }) => tool);

/** One sentence that says what was found. */
export function findingOf({ role, reason, heldOut }: SpawnCheck): string {
  const partial = reason === 'within_two_legs' && heldOut.length > 0;
  return `"${visible(role)}" ${FINDINGS[reason]}${partial ? ', not counting what is held out' : ''}`;
}

/** The finding, the legs and the remedy on one line, for an error or a warning. */
export function describeSpawn(check: SpawnCheck): string {
  if (check.reason === 'undeclared_tools') return `${findingOf(check)}. Declare ${nameList(undeclaredIn(check))}.`;
  if (check.drop.length === 0 || check.decision === 'guarded') return `${findingOf(check)}.`;
  const legs = check.triggered.map((leg) => `${leg}: ${nameList(check.legs[leg])}`);
  return `${findingOf(check)} (${legs.join('; ')}). Drop ${nameList(check.drop)} to leave two legs.`;
}

/** What a person should hear about a spawn that goes ahead. */
export function spawnWarnings(check: SpawnCheck): string[] {
  const warnings = check.decision === 'warned' ? [`WARNING: ${describeSpawn(check)}`] : [];
  const undeclared = undeclaredIn(check);
  if (undeclared.length > 0 && check.reason !== 'undeclared_tools') {
    warnings.push(`not declared, so held out of the Rule of Two: ${nameList(undeclared)}`);
  }
  return warnings;
}
