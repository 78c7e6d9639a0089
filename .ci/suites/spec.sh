#!/usr/bin/env bash
# The conformance cases through the proxy and the hook, then the product against the model on 100,000 stories.
source "$(dirname "$0")/../lib.sh"
build

heavy spec/heavy
