import type { Policy } from '../policy/policy.ts';
import { gateSuffices } from './check.ts';
import { assess, type Fold, fold, type LegSet } from './legs.ts';
import type { Manifest } from './manifest.ts';

export interface Replay extends Fold {
  readonly status: 'ok' | 'guarded' | 'violation';
}

/** Judges a recorded spawn by today's tags. Nothing is held out, and an undeclared tool brings all three legs. */
export function replaySpawn(policy: Policy, { chain, guarded }: Pick<Manifest, 'chain' | 'guarded'>): Replay {
  const tools = new Map<string, LegSet>();
  for (const tool of chain) {
    const { name, legs, resembles } = assess(policy, tool);
    tools.set(name, legs | resembles | (tools.get(name) ?? 0));
  }
  const folded = fold(tools);
  if (folded.offending.length === 0) return { ...folded, status: 'ok' };
  return { ...folded, status: guarded && gateSuffices(policy) ? 'guarded' : 'violation' };
}
