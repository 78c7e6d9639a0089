import { defaultHome } from '../../base/home.ts';
import { Capabilities } from '../../gate/capabilities.ts';
import { Journal } from '../../gate/journal.ts';
import { openKeys } from '../../gate/keys.ts';
import { createMachine } from '../../machine/machine.ts';
import { loadPolicy } from '../../policy/load.ts';
import { openStore } from '../../store/open.ts';

/** Opens the state that every gate of this user shares, for as long as `work` takes. */
export async function withCapabilities<T>(
  paths: readonly string[] | undefined,
  work: (capabilities: Capabilities) => Promise<T> | T,
): Promise<T> {
  const home = defaultHome();
  const policy = loadPolicy({ policy: paths, home });
  const keys = openKeys(home);
  const store = await openStore({ home, url: process.env.TIDEGATE_STORE });
  try {
    const digests = { policy: policy.digest, machine: createMachine(policy).digest };
    const journal = new Journal({ store, signer: keys.gate, home, digests });
    return await work(new Capabilities({ journal, keys, policy, now: Date.now }));
  } finally {
    await store.close();
  }
}
