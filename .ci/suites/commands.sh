#!/usr/bin/env bash
# The built `token`, `keys`, `serve` and `audit` commands, then longer fuzzing of tokens and HTTP bodies.
source "$(dirname "$0")/../lib.sh"
build

heavy test/heavy/commands
fuzz 2000 test/tokens/format test/tokens/laws test/service/fuzz test/flow/fuzz
