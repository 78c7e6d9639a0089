#!/usr/bin/env bash
# The evaluators on 100,000 bundles, the prover on mutants of every head and gate, and the export in ONNX Runtime.
source "$(dirname "$0")/../lib.sh"
build
runtime=$(npm_tools onnx)

ONNX_RUNTIME_FOLDER="$runtime" heavy test/heavy/machine
