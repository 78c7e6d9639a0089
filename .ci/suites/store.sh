#!/usr/bin/env bash
# The SQLite store under strain: a million events, a disk that is full or read-only, and processes that start together.
set -euo pipefail
private=()
if unshare --map-root-user --mount true; then private=(env PRIVATE_MOUNTS=1 unshare --map-root-user --mount); fi
"${private[@]}" npx vitest run --project heavy test/heavy/store --maxWorkers=1
