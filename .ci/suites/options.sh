#!/usr/bin/env bash
# The option tables of the shell analysis, against the help of the real programs.
source "$(dirname "$0")/../lib.sh"
build
debian man-db git-man curl wget openssh-client iputils-ping bind9-dnsutils bind9-host netcat-openbsd traceroute tree \
  fd-find ripgrep gawk bat jq xxd zip unzip bzip2 xz-utils file lsof net-tools iproute2 procps bsdextrautils binutils time
# Debian's gh lacks options that agents use.
pin=gh=2.102.0
gh=$(cached gh $pin micromamba create -q -y -c conda-forge $pin -p)

PATH="$gh/bin:$PATH" heavy test/heavy/options
