#!/usr/bin/env bash
# The console in real Chromium, against a real `tidegate serve`.
set -euo pipefail
command -v chromium >/dev/null || { apt-get update -qq && apt-get install -y -qq chromium fonts-liberation; }
tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT
npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$tools" playwright-core@1.66.1 axe-core@4.14.1

BROWSER_TOOLS="$tools" CHROMIUM="$(command -v chromium)" \
  npx vitest run --project heavy test/heavy/console --maxWorkers=1
