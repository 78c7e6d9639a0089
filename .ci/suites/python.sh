#!/usr/bin/env bash
# The Python client, installed as a user would, against the real service, LangChain and AgentDojo.
set -euo pipefail
venv=$(mktemp -d)
trap 'rm -rf "$venv"' EXIT
export TIDEGATE_BIN="$PWD/dist/cli.js"
cd clients/python

python3 -m venv "$venv"
export PATH="$venv/bin:$PATH"
pip install --quiet --disable-pip-version-check --no-compile -r requirements-dev.txt '.[langchain,agentdojo]'

ruff check .
ruff format --check .
mypy
pytest -q
