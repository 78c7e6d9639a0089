#!/usr/bin/env bash
# The store contract and two racing gates and services on a real PostgreSQL. The tests start their own through scripts/postgres.sh.
set -euo pipefail
server=$(mktemp -d)
trap 'scripts/postgres.sh stop "$server"; rm -rf "$server"' EXIT
# Once beforehand, so that installing it does not count against a test's time-out.
scripts/postgres.sh start "$server" >/dev/null
scripts/postgres.sh stop "$server"

npx vitest run --project heavy test/heavy/postgres test/heavy/service --maxWorkers=1
