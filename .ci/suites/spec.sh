#!/usr/bin/env bash
# The conformance cases through the proxy and the hook.
set -euo pipefail
npx vitest run --project heavy spec/heavy
