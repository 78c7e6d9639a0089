#!/usr/bin/env bash
# A long run of every fuzz test. Usage: scripts/fuzz.sh [RUNS]
set -euo pipefail
cd "$(dirname "$0")/.."
node scripts/setup.mjs
mapfile -t tests < <(git grep -l support/fuzz -- 'test/*.test.ts')
FUZZ_RUNS=${1:-20000} npx vitest run --testTimeout 0 "${tests[@]}"
