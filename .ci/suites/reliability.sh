#!/usr/bin/env bash
# Kills the proxy, the hook and the service at seeded moments, and feeds input past the limits under a small heap.
set -euo pipefail
npx vitest run --project heavy test/heavy/reliability
