#!/usr/bin/env bash
# Claude Code, Codex and Gemini CLI, each for real against a scripted model on loopback.
set -euo pipefail
cd "$(dirname "$0")/../.."

if [ "$(command -v bwrap curl zsh vim less mkfs.ext4 | wc -l)" != 6 ]; then
  apt-get update -qq
  apt-get install -y -qq bubblewrap curl zsh vim less e2fsprogs
fi
npm ci --prefix test/heavy/hosts --no-audit --no-fund

# Under root the hosts run as an ordinary user, who must be able to read the checkout.
if [ "$(id -u)" = 0 ] && ! setpriv --reuid 65534 --regid 65534 --clear-groups test -r "$PWD/dist/cli.js"; then
  copy=$(mktemp -d)
  trap 'rm -rf "$copy"' EXIT
  cp -a . "$copy"
  chmod -R a+rX "$copy"
  cd "$copy"
fi

npx vitest run --project heavy test/heavy/hosts --maxWorkers=1
