#!/usr/bin/env bash
# Kills the proxy, the hook and the service at seeded moments, and feeds input past the limits under a small heap.
source "$(dirname "$0")/../lib.sh"
build

heavy test/heavy/reliability
