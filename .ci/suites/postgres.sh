#!/usr/bin/env bash
# The store contract and two racing gates and services on a real PostgreSQL. The tests start their own through scripts/postgres.sh.
source "$(dirname "$0")/../lib.sh"
build
command -v pg_ctl >/dev/null || debian postgresql

heavy test/heavy/postgres test/heavy/service
