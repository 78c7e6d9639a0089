#!/usr/bin/env bash
# The Claude Agent SDK, for real, against a scripted model on loopback; and the adapters' types as a user sees them.
source "$(dirname "$0")/../lib.sh"
build
build_types
debian bubblewrap
npm_beside test/heavy/frameworks

check npx tsc --project test/heavy/frameworks
heavy test/heavy/frameworks
