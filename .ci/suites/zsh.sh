#!/usr/bin/env bash
# The shell analysis against real zsh.
source "$(dirname "$0")/../lib.sh"
build
debian zsh

heavy test/heavy/shell
