// The parts that the benchmark times alone, which the package does not export. run.mjs bundles this file.
export { createGate } from '../../src/gate/create.ts';
export { Wallet } from '../../src/gate/wallet.ts';
export { loadPolicy } from '../../src/policy/load.ts';
export { checkSpawn } from '../../src/spawn/check.ts';
