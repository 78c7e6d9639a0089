#!/usr/bin/env bash
# Fails if any figure in docs/benchmark.md is no longer the measured one.
source "$(dirname "$0")/../lib.sh"
build

heavy test/heavy/agentdojo
