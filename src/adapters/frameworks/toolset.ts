import { codedError } from '../../base/errors.ts';
import type { Gate } from '../../gate/gate.ts';
import type { Past } from '../../gate/history.ts';
import { checkSpawn, type SpawnTool } from '../../spawn/check.ts';
import { describeSpawn } from '../../spawn/describe.ts';
import { unseenResult } from './entries.ts';

/** An agent's tools, by what the gate can do about them. */
export interface Toolset {
  readonly gated: readonly SpawnTool[];
  /** Their calls cannot be stopped, but their results show in the messages before the model's next call. */
  readonly watched?: readonly string[];
  /** The model may read their results in the very response that makes its next call, as with a provider's search. */
  readonly hidden?: readonly string[];
}

const MOST_TOOLSETS = 1000;
const recorded = new WeakMap<Gate, Map<string, Promise<unknown>>>();

/** A route that sets up its agent at every request gets one manifest, not one for each. */
export function recordToolset(gate: Gate, toolset: Toolset, role: string | undefined): Promise<unknown> {
  const checks = recorded.get(gate) ?? new Map<string, Promise<unknown>>();
  recorded.set(gate, checks);
  if (checks.size >= MOST_TOOLSETS) checks.clear();
  const key = JSON.stringify([toolset, role]);
  const { tools, guarded } = requestOf(toolset);
  const check = checks.get(key) ?? gate.checkSpawn(tools, { role, guarded });
  checks.set(key, check);
  check.catch(() => checks.delete(key));
  return check;
}

function requestOf({ gated, watched = [], hidden = [] }: Toolset): { tools: SpawnTool[]; guarded: boolean } {
  return { tools: [...gated, ...watched, ...hidden], guarded: watched.length + hidden.length === 0 };
}

/** Throws `spawn_refused` at once. The record is written meanwhile, and no call passes before it is. */
export function checkToolset(gate: Gate, toolset: Toolset, role: string | undefined): void {
  void recordToolset(gate, toolset, role);
  const check = checkSpawn(gate.policy, { ...requestOf(toolset), role });
  const outside = [...(toolset.watched ?? []), ...(toolset.hidden ?? [])].join(', ');
  const note = `The gate cannot stop calls to: ${outside}.`;
  if (check.decision === 'refused') throw codedError('spawn_refused', describeSpawn(check) + (outside && `\n${note}`));
  if (outside) gate.warn(note);
}

/** A hidden tool counts as read from the start. */
export const hiddenResults = ({ hidden = [] }: Toolset): Past[] => hidden.map((tool) => unseenResult({ tool }, tool));
