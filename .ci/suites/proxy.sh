#!/usr/bin/env bash
# The proxy with the official servers and clients, over each transport and protocol revision,
# then longer fuzzing of policies, configs and messages.
set -euo pipefail
npx vitest run --project heavy test/heavy/proxy
FUZZ_RUNS=2000 npx vitest run --project quick test/policy/fuzz test/setup/fuzz test/proxy/reading --testTimeout=600000
