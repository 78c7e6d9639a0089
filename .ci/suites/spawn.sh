#!/usr/bin/env bash
# run and audit capabilities, with real child processes.
set -euo pipefail
npx vitest run --project heavy test/heavy/spawn
