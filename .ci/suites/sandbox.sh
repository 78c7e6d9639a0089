#!/usr/bin/env bash
# Real commands in the real sandbox.
source "$(dirname "$0")/../lib.sh"
build
debian bubblewrap

heavy test/heavy/sandbox
