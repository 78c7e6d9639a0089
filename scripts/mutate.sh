#!/usr/bin/env bash
# Mutation-tests one folder of the rules, and lists the mutants that no test notices.
# Usage: scripts/mutate.sh kernel|evidence|resolve|resolve/shell|tokens|machine|audit|spawn|values [PATTERN OF FILE NAMES]
set -euo pipefail
cd "$(dirname "$0")/.."
npm ci --prefix test/heavy/mutation --no-audit --no-fund --silent
MUTATE=${1:?name a folder of src} FILES=${2:-} npx vitest run --config test/heavy/mutation/vitest.config.mjs
