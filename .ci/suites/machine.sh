#!/usr/bin/env bash
# The evaluators on 100,000 bundles, the prover on mutants of every head and gate, and the export in ONNX Runtime.
set -euo pipefail
cd "$(dirname "$0")/../.."

ONNX_RUNTIME_FOLDER="$(mktemp -d)"
export ONNX_RUNTIME_FOLDER
trap 'rm -rf "$ONNX_RUNTIME_FOLDER"' EXIT

# Its install script only downloads CUDA files.
npm install --prefix "$ONNX_RUNTIME_FOLDER" --ignore-scripts --no-audit --no-fund onnxruntime-node@1.31.1

npx vitest run --project heavy test/heavy/machine
