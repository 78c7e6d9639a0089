import { defaultHome } from '../base/home.ts';
import type { Gate } from '../gate/gate.ts';
import { type OpenOptions, openGate } from '../gate/open.ts';
import { loadPolicy } from '../policy/load.ts';

export async function withGate<T>(options: OpenOptions, work: (gate: Gate) => Promise<T> | T): Promise<T> {
  const gate = await openGate(options);
  try {
    return await work(gate);
  } finally {
    await gate.close();
  }
}

/** The state that every gate of this user shares. The working folder's policy has no say in it. */
export const withUserGate = <T>(
  paths: readonly string[] | undefined,
  work: (gate: Gate) => Promise<T> | T,
): Promise<T> => withGate({ policy: loadPolicy({ policy: paths, home: defaultHome() }), home: defaultHome() }, work);
