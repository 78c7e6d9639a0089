// The parts that the benchmark times alone, which the package does not export. run.mjs bundles this file.

export { Wallet } from '../../src/gate/capabilities/wallet.ts';
export { createGate } from '../../src/gate/create.ts';
export { loadPolicy } from '../../src/policy/load.ts';
export { checkSpawn } from '../../src/spawn/check.ts';
