#!/usr/bin/env bash
# A private PostgreSQL for tests and benchmarks, installed if need be.
#   scripts/postgres.sh start FOLDER   creates it or starts it again, on the same port, and prints its URL
#   scripts/postgres.sh stop FOLDER    stops it at once, as a crash would
set -euo pipefail
action=${1:?start or stop}
mkdir -p "${2:?a folder for the server}"
folder=$(cd "$2" && pwd)

programs() {
  local found
  found=$(command -v pg_ctl || printf '%s\n' /usr/lib/postgresql/*/bin/pg_ctl | sort -V | tail -1)
  [ -x "$found" ] && dirname "$found"
}

if ! bin=$(programs); then
  { apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends postgresql; } >&2
  bin=$(programs)
fi

# PostgreSQL refuses to run as root.
as_owner=()
if [ "$(id -u)" = 0 ]; then
  chown nobody "$folder"
  as_owner=(runuser -u nobody --)
fi
run() { (cd "$folder" && ${as_owner[@]+"${as_owner[@]}"} "$bin/$1" -D "$folder/data" "${@:2}" >/dev/null); }

create() {
  node -p "crypto.randomUUID()" >"$folder/password"
  node -e "const server = net.createServer().listen(0, '127.0.0.1', () => {
    process.stdout.write(String(server.address().port));
    server.close();
  })" >"$folder/port"
  run initdb --username tidegate --auth scram-sha-256 --pwfile "$folder/password" --encoding UTF8 --no-locale --no-sync
  printf '%s\n' "port = $(cat "$folder/port")" "listen_addresses = '127.0.0.1'" "unix_socket_directories = ''" \
    >>"$folder/data/postgresql.conf"
}

case $action in
  start)
    [ -d "$folder/data" ] || create
    run pg_ctl status || run pg_ctl start --wait --log "$folder/log"
    echo "postgres://tidegate:$(cat "$folder/password")@127.0.0.1:$(cat "$folder/port")/postgres"
    ;;
  stop) if run pg_ctl status; then run pg_ctl stop --mode immediate; fi ;;
  *) echo "usage: $0 start|stop FOLDER" >&2 && exit 2 ;;
esac
