#!/usr/bin/env bash
# The option tables of the shell analysis, against the help of the real programs.
set -euo pipefail
cd "$(dirname "$0")/../.."

packages="man-db git-man curl wget openssh-client iputils-ping bind9-dnsutils bind9-host netcat-openbsd traceroute tree
  fd-find ripgrep gawk bat jq xxd zip unzip bzip2 xz-utils file lsof net-tools iproute2 procps bsdextrautils binutils time"
dpkg -s $packages >/dev/null 2>&1 || { apt-get update -qq && apt-get install -y -qq $packages; }

# Debian's gh lacks options that agents use.
tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT
micromamba create -q -y -p "$tools/gh" -c conda-forge gh

PATH="$tools/gh/bin:$PATH" npx vitest run --project heavy test/heavy/options
