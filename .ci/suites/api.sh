#!/usr/bin/env bash
# The built package against the record of its public API.
set -euo pipefail
npm run --silent build
npx vitest run --project heavy test/heavy/api
