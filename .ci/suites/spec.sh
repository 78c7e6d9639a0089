#!/usr/bin/env bash
# The conformance cases through the proxy and the hook, then the product against the model on 100,000 stories.
source "$(dirname "$0")/../lib.sh"
build

# Alone, this suite may have a second core.
[ -n "${CI_BUILT:-}" ] || export WORKERS=2
heavy spec/heavy
