#!/usr/bin/env bash
# Mutation-tests the rules with Stryker, and lists the mutants that survive. Arguments go to `stryker run`.
set -euo pipefail
cd "$(dirname "$0")/.."
npm install --prefix test/heavy/mutation --legacy-peer-deps --no-package-lock --no-audit --no-fund
test/heavy/mutation/node_modules/.bin/stryker run test/heavy/mutation/stryker.config.mjs "$@"
