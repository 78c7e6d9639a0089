#!/usr/bin/env bash
# The proxy with the official servers and clients, over each transport and protocol revision.
set -euo pipefail
npx vitest run --project heavy test/heavy/proxy
