#!/usr/bin/env bash
# init and doctor for every client, and a first minute with the real Playwright server and a browser that visits only a page on loopback.
set -euo pipefail
cd "$(dirname "$0")/../.."
server=$(mktemp -d)
trap 'rm -rf "$server"' EXIT
npm install --prefix "$server" --ignore-scripts --no-audit --no-fund --silent @playwright/mcp@0.0.86
command -v chromium >/dev/null || { apt-get update -qq && apt-get install -y -qq chromium; }

PLAYWRIGHT_MCP="$server/node_modules/@playwright/mcp/cli.js" BROWSER="$(command -v chromium)" \
  npx vitest run --project heavy test/heavy/setup --maxWorkers=1
