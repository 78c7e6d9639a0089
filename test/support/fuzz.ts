/** Options for `fc.assert`. FUZZ_RUNS=20000 runs it for longer, and FUZZ_SEED picks other cases. */
export const fuzzing = (seed, runs) => ({
  seed: Number(process.env.FUZZ_SEED ?? seed),
  numRuns: Number(process.env.FUZZ_RUNS ?? runs),
});
