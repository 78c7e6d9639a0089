#!/usr/bin/env bash
# init and doctor for every client, and a first minute with the real Playwright server and a browser that visits only a page on loopback.
source "$(dirname "$0")/../lib.sh"
build
debian chromium
servers=$(npm_tools servers)

PLAYWRIGHT_MCP="$servers/node_modules/@playwright/mcp/cli.js" BROWSER="$(command -v chromium)" heavy test/heavy/setup
