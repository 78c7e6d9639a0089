#!/usr/bin/env bash
# run and audit capabilities, with real child processes.
source "$(dirname "$0")/../lib.sh"
build

heavy test/heavy/spawn
