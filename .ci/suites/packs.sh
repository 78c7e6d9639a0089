#!/usr/bin/env bash
# Packs against the tool lists of the real servers. Only Notion's tools are called, with a mock of its API on loopback.
source "$(dirname "$0")/../lib.sh"
build
servers=$(npm_tools servers)
python=$(python_tools fetch .ci/tools/fetch.txt)

PACK_SERVERS="$servers" PATH="$python/bin:$PATH" heavy test/heavy/packs
