#!/usr/bin/env bash
# The SQLite store under strain: a million events, a disk that is full or read-only, and processes that start together.
source "$(dirname "$0")/../lib.sh"
build

private=()
if unshare --map-root-user --mount true; then private=(env PRIVATE_MOUNTS=1 unshare --map-root-user --mount); fi
NODE_EXTRA_CA_CERTS='' "${private[@]}" npx vitest run --maxWorkers=1 --project heavy test/heavy/store
