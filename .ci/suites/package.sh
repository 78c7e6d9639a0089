#!/usr/bin/env bash
# Installs the package outside the checkout, from a tarball and from a git URL, and uses it there.
set -euo pipefail
npx vitest run --project heavy test/heavy/package
