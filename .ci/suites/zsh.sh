#!/usr/bin/env bash
# The shell analysis against real zsh.
set -euo pipefail
cd "$(dirname "$0")/../.."

command -v zsh >/dev/null || { apt-get update -qq && apt-get install -y -qq zsh; }
npx vitest run --project heavy test/heavy/shell
