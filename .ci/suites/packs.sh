#!/usr/bin/env bash
# Packs against the tool lists of the real servers. Only Notion's tools are called, with a mock of its API on loopback.
set -euo pipefail
servers=$(mktemp -d)
trap 'rm -rf "$servers"' EXIT
npm install --prefix "$servers" --ignore-scripts --no-audit --no-fund --silent @sentry/mcp-server@0.36.0 \
  @notionhq/notion-mcp-server@2.5.2 @playwright/mcp@0.0.86
python3 -m pip --version >/dev/null 2>&1 || { apt-get update -qq && apt-get install -y -qq python3-pip; }
python3 -m pip install --quiet --target "$servers/python" mcp-server-fetch==2026.10.24

PACK_SERVERS="$servers" npx vitest run --project heavy test/heavy/packs --maxWorkers=1
