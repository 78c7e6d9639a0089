#!/usr/bin/env bash
# Fails if any figure in docs/benchmark.md is no longer the measured one.
set -euo pipefail
npx vitest run --project heavy test/heavy/agentdojo
