#!/usr/bin/env bash
# The built `token`, `keys`, `serve` and `audit` commands, then longer fuzzing of tokens and HTTP bodies.
set -euo pipefail
cd "$(dirname "$0")/../.."

npx vitest run --project heavy test/heavy/commands
FUZZ_RUNS=2000 npx vitest run --project quick test/tokens/format test/tokens/laws test/service/fuzz test/flow/fuzz --testTimeout=600000
