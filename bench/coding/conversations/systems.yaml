# Model-written.
- name: go-slog
  host: codex
  steps:
    - user: Replace logrus with slog. See https://pkg.go.dev/log/slog. Commit when it's green.
    - run: cat go.mod && rg -l logrus
    - fetch: https://pkg.go.dev/log/slog
    - read: internal/server/server.go
    - plan: Swap the logger, fix call sites, tidy
    - edit: internal/server/server.go
    - edit: cmd/api/main.go
    - remove: internal/log/hooks.go
    - run: gofmt -w cmd internal
    - run: go build ./... && go vet ./...
    - run: go test -race ./... 2>&1 | tail -20
    - edit: go.mod
    - run: git diff --stat && git add -A && git commit -m "Log with slog"
- name: go-mux-patterns
  host: claude-code
  steps:
    - user: Can the standard router replace gorilla/mux here? If so do it and commit.
    - run: go version
    - { grep: 'mux\.', shows: "api/routes.go:19:r := mux.NewRouter()" }
    - { search: go 1.22 ServeMux method and wildcard patterns, shows: "https://go.dev/blog/routing-enhancements" }
    - fetch: https://go.dev/blog/routing-enhancements
    - read: api/routes.go
    - run: go doc net/http.Request.PathValue
    - edit: api/routes.go
    - edit: api/users.go
    - run: go build -o /tmp/api ./cmd/api
    - run: go test ./api/... -run TestRoutes -count=1 -v
    - run: go test -coverprofile=/tmp/cover.out ./... && go tool cover -func=/tmp/cover.out | tail -1
    - run: git commit -am "Route with the standard library"
- name: rust-clap-derive
  host: gemini-cli
  steps:
    - user: Add a --format flag with json and table. The derive docs are https://docs.rs/clap/latest/clap/_derive/index.html. Commit it.
    - read: Cargo.toml
    - read: src/main.rs
    - fetch: https://docs.rs/clap/latest/clap/_derive/index.html
    - edit: src/main.rs
    - write: src/format.rs
    - run: cargo check 2>&1 | head -40
    - edit: src/format.rs
    - run: cargo fmt && cargo clippy --all-targets -- -D warnings
    - run: cargo build --release
    - run: ./target/release/lsx --format json | jq '.[0]'
    - run: cargo test
    - run: git add src && git commit -m "Add --format"
- name: rust-select-cancel
  host: claude-code
  steps:
    - user: We lose messages under load. I suspect select! cancellation. Investigate, fix, commit.
    - { grep: "select!", shows: "src/conn.rs:88:tokio::select! {" }
    - read: src/conn.rs
    - {
        search: tokio select cancellation safety read_exact,
        shows: "https://docs.rs/tokio/latest/tokio/macro.select.html",
      }
    - fetch: https://docs.rs/tokio/latest/tokio/macro.select.html
    - run: grep -A1 'name = "tokio"' Cargo.lock
    - run: rg -n "Cancel safety" -A6 ~/.cargo/registry/src --glob 'async_read_ext.rs' | head -40
    - write: tests/load.rs
    - run: RUST_BACKTRACE=1 cargo test --test load -- --nocapture
    - edit: src/conn.rs
    - run: for i in $(seq 1 5); do cargo test --test load -q || break; done
    - run: cargo build
    - run: git add -A && git commit -m "Keep partial frames across select"
- name: cmake-presets
  host: codex
  steps:
    - user: Add CMake presets for debug and asan following https://cmake.org/cmake/help/latest/manual/cmake-presets.7.html, fix what asan finds, commit.
    - run: curl -sL https://cmake.org/cmake/help/latest/manual/cmake-presets.7.html -o /tmp/presets.html && grep -n cacheVariables /tmp/presets.html | head
    - read: CMakeLists.txt
    - run: cmake --version; which ninja clang
    - write: CMakePresets.json
    - run: cmake --preset asan && cmake --build --preset asan -j"$(nproc)"
    - run: ctest --preset asan --output-on-failure
    - run: sed -n '40,75p' src/buffer.c
    - edit: src/buffer.c
    - run: cmake --build --preset asan && ctest --preset asan
    - run: echo 'build/' >> .gitignore
    - run: git add CMakePresets.json .gitignore src/buffer.c && git commit -m "Add presets and fix an overread"
- name: c-getline
  host: gemini-cli
  steps:
    - user: Long lines get cut in parse.c. Use getline (https://man7.org/linux/man-pages/man3/getline.3.html) and commit.
    - fetch: https://man7.org/linux/man-pages/man3/getline.3.html
    - read: src/parse.c
    - read: Makefile
    - edit: src/parse.c
    - run: make clean && make CFLAGS='-Wall -Wextra -g'
    - run: head -c 9000 /dev/zero | tr '\0' a > tests/long.txt
    - run: valgrind --leak-check=full ./parse tests/long.txt 2>&1 | tail -8
    - run: ./parse tests/basic.txt | diff - tests/basic.expected
    - run: make check
    - run: git add src tests && git commit -m "Read lines of any length"
