import type { SpawnCheck } from './check.ts';
import type { SpawnTool } from './legs.ts';

export const MANIFEST_VERSION = 1;

type AsChecked =
  'role' | 'mode' | 'decision' | 'reason' | 'guarded' | 'tools' | 'evaluated' | 'triggered' | 'offending';

/** What is kept of one spawn, as its JSON file spells it. */
export interface Manifest extends Pick<SpawnCheck, AsChecked> {
  readonly version: number;
  readonly id: string;
  /** ISO 8601. */
  readonly time: string;
  /** The digest of the policy in force. */
  readonly policy: string;
  readonly held_out: SpawnCheck['heldOut'];
  /** `tools` with their servers and annotations, for replay. */
  readonly chain: readonly SpawnTool[];
}

export function manifestOf(check: SpawnCheck, id: string, now: number, policy: string): Manifest {
  const { role, mode, decision, reason, guarded, tools, evaluated, heldOut, triggered, offending } = check;
  // A caller's tool may be a whole definition, of which only these belong in a record.
  const chain = check.chain.map((tool) =>
    typeof tool === 'string' ? tool : { name: tool.name, server: tool.server, hints: tool.hints },
  );
  const head = { version: MANIFEST_VERSION, id, role, time: new Date(now).toISOString(), mode, decision, reason };
  return { ...head, guarded, policy, tools, evaluated, held_out: heldOut, triggered, offending, chain };
}
