#!/usr/bin/env bash
# The proxy with the official servers and clients, over each transport and protocol revision,
# then longer fuzzing of policies, configs and messages.
source "$(dirname "$0")/../lib.sh"
build

heavy test/heavy/proxy
fuzz 2000 test/policy/fuzz test/setup/fuzz test/proxy/reading
