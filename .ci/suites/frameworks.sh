#!/usr/bin/env bash
# The Claude Agent SDK, for real, against a scripted model on loopback; and the adapters' types as a user sees them.
set -euo pipefail
cd "$(dirname "$0")/../.."

if ! command -v bwrap >/dev/null; then
  apt-get update -qq
  apt-get install -y -qq bubblewrap
fi
npm install --prefix test/heavy/frameworks --no-package-lock --no-audit --no-fund
npm run --silent build
npx tsc --project test/heavy/frameworks
npx vitest run --project heavy test/heavy/frameworks --maxWorkers=1
