import { defaultHome } from '../../base/home.ts';
import type { Capabilities } from '../../gate/capabilities/capabilities.ts';
import { openGate } from '../../gate/open.ts';
import { loadPolicy } from '../../policy/load.ts';
import type { Policy } from '../../policy/policy.ts';

/** Opens the state that every gate of this user shares, for as long as `work` takes. */
export async function withCapabilities<T>(
  paths: readonly string[] | undefined,
  work: (capabilities: Capabilities, policy: Policy) => Promise<T> | T,
): Promise<T> {
  const home = defaultHome();
  const policy = loadPolicy({ policy: paths, home });
  const gate = await openGate({ policy, home });
  try {
    return await work(gate.capabilities, policy);
  } finally {
    await gate.close();
  }
}
