#!/usr/bin/env bash
# The conformance cases through the proxy and the hook, then the product against the model on 100,000 stories.
set -euo pipefail
npx vitest run --project heavy spec/heavy/cases
npx vitest run --project heavy --maxWorkers=2 spec/heavy/model
