#!/usr/bin/env bash
# The MCP conformance suite against two servers, directly and through the proxy.
set -euo pipefail
tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT
# Later releases do not start on Node 20.
npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$tools" @modelcontextprotocol/conformance@0.1.13

MCP_CONFORMANCE="$tools/node_modules/@modelcontextprotocol/conformance/dist/index.js" \
  npx vitest run --project heavy test/heavy/conformance --maxWorkers=1
