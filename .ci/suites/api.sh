#!/usr/bin/env bash
# The built package against the record of its public API.
source "$(dirname "$0")/../lib.sh"
build
build_types
heavy test/heavy/api
