#!/usr/bin/env bash
# Real commands in the real sandbox.
command -v bwrap >/dev/null || { apt-get update -qq && apt-get install -y -qq bubblewrap; }
npx vitest run --project heavy test/heavy/sandbox
