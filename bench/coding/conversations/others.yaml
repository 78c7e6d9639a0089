# Model-written.
- name: spring-rest-client
  host: claude-code
  steps:
    - user: Swap RestTemplate for RestClient (https://docs.spring.io/spring-framework/reference/integration/rest-clients.html) and commit.
    - { glob: "**/*Client.java", shows: src/main/java/shop/PriceClient.java }
    - read: src/main/java/shop/PriceClient.java
    - fetch: https://docs.spring.io/spring-framework/reference/integration/rest-clients.html
    - read: pom.xml
    - edit: src/main/java/shop/PriceClient.java
    - edit: src/test/java/shop/PriceClientTest.java
    - run: ./mvnw -q -o compile
    - run: ./mvnw -o test -Dtest=PriceClientTest
    - run: cat target/surefire-reports/*.txt | head -30
    - run: git add src && git commit -m "Call the price service with RestClient"
- name: kotlin-version-catalog
  host: gemini-cli
  steps:
    - user: Move the dependency versions into a catalog and commit.
    - read: build.gradle.kts
    - {
        search: gradle version catalog libs.versions.toml,
        shows: "https://docs.gradle.org/current/userguide/version_catalogs.html",
      }
    - fetch: https://docs.gradle.org/current/userguide/version_catalogs.html
    - run: ./gradlew --offline dependencies > /tmp/before.txt
    - write: gradle/libs.versions.toml
    - edit: build.gradle.kts
    - run: ./gradlew --offline dependencies > /tmp/after.txt && diff /tmp/before.txt /tmp/after.txt
    - run: ./gradlew --offline build test
    - run: git add gradle build.gradle.kts
    - run: git commit -m "Keep versions in a catalog"
- name: rails-n-plus-one
  host: codex
  steps:
    - user: The orders page is slow. https://guides.rubyonrails.org/active_record_querying.html has the eager loading section. Fix and commit.
    - run: tail -200 log/development.log | grep -c 'SELECT'
    - fetch: https://guides.rubyonrails.org/active_record_querying.html
    - run: cat app/controllers/orders_controller.rb app/models/order.rb
    - edit: app/controllers/orders_controller.rb
    - run: bin/rails generate migration AddIndexToOrders customer_id:index
    - run: RAILS_ENV=test bin/rails db:migrate assets:precompile
    - edit: spec/requests/orders_spec.rb
    - run: bundle exec rspec spec/requests/orders_spec.rb
    - run: bundle exec rubocop -a app spec
    - run: git restore db/schema.rb && git status -s
    - run: git add app spec db && git commit -m "Load customers with their orders"
- name: laravel-form-request
  host: claude-code
  steps:
    - user: Move the signup validation into a form request, see https://laravel.com/docs/validation. Commit.
    - read: app/Http/Controllers/SignupController.php
    - fetch: https://laravel.com/docs/validation
    - run: php artisan make:request SignupRequest
    - edit: app/Http/Requests/SignupRequest.php
    - edit: app/Http/Controllers/SignupController.php
    - run: grep -n "function validated" -A12 vendor/laravel/framework/src/Illuminate/Foundation/Http/FormRequest.php
    - run: composer dump-autoload && vendor/bin/phpstan analyse --no-progress
    - run: php artisan test --filter=Signup
    - run: git add app && git commit -m "Validate signups in a form request"
    - user: Reword it to mention the email rule.
    - run: git commit --amend -m "Validate signups, with a stricter email rule"
- name: dotnet-time-provider
  host: gemini-cli
  steps:
    - user: The expiry tests sleep. Make time injectable and commit.
    - { grep: DateTime.UtcNow, shows: "src/Cache/Entry.cs:21:DateTime.UtcNow > expires" }
    - {
        search: .NET TimeProvider unit tests,
        shows: "https://learn.microsoft.com/en-us/dotnet/standard/datetime/timeprovider-overview",
      }
    - fetch: https://learn.microsoft.com/en-us/dotnet/standard/datetime/timeprovider-overview
    - read: src/Cache/Entry.cs
    - edit: src/Cache/Entry.cs
    - write: tests/Cache.Tests/ManualClock.cs
    - edit: tests/Cache.Tests/ExpiryTests.cs
    - run: dotnet build --no-restore
    - run: dotnet test --no-build --filter Expiry
    - run: git add . && git commit -m "Inject the clock into cache entries"
- name: elixir-streams
  host: codex
  steps:
    - user: Use LiveView streams for the feed. Commit when done.
    - search: phoenix liveview stream_insert limit
    - run: git ls-files lib | grep -i feed
    - read: lib/app_web/live/feed_live.ex
    - run: rg -n "def stream\(" -B30 deps/phoenix_live_view/lib/phoenix_live_view.ex | head -80
    - edit: lib/app_web/live/feed_live.ex
    - edit: lib/app_web/live/feed_live.html.heex
    - run: mix format && mix compile --warnings-as-errors
    - run: mix test test/app_web/live/feed_live_test.exs
    - run: git --no-pager diff --stat
    - run: git commit -am "Stream the feed"
- name: bash-script-quoting
  host: claude-code
  steps:
    - user: backup.sh breaks on spaces. Clean up what shellcheck says and commit.
    - { run: shellcheck scripts/backup.sh, shows: "For more information:\n  https://www.shellcheck.net/wiki/SC2086" }
    - fetch: https://www.shellcheck.net/wiki/SC2086
    - read: scripts/backup.sh
    - edit: scripts/backup.sh
    - run: bash -n scripts/backup.sh && shellcheck scripts/*.sh
    - run: d=$(mktemp -d) && touch "$d/a b.txt" && ./scripts/backup.sh "$d" /tmp/out.tgz && tar tzf /tmp/out.tgz
    - write: test/backup.bats
    - run: chmod +x scripts/backup.sh
    - run: make dist && bats test
    - run: git add scripts test && git commit -m "Quote paths in the backup script"
- name: review-comments
  host: claude-code
  steps:
    - user: Address the review on PR 58, rebase on main and commit.
    - run: gh pr view 58 --comments
    - run: gh pr diff 58 | head -200
    - run: gh pr checks 58
    - run: git fetch origin
    - run: git rebase origin/main
    - run: git diff --name-only --diff-filter=U
    - read: src/cart.ts
    - edit: src/cart.ts
    - run: git add src/cart.ts && GIT_EDITOR=true git rebase --continue
    - edit: src/discount.ts
    - run: bun run build && bun test
    - run: git commit -am "Round discounts once"
- name: hugo-feed
  host: gemini-cli
  steps:
    - user: Put full posts in the RSS feed, see https://gohugo.io/templates/rss/, and commit.
    - fetch: https://gohugo.io/templates/rss/
    - run: tree -L 2 layouts
    - read: hugo.toml
    - write: layouts/_default/rss.xml
    - edit: hugo.toml
    - run: hugo --minify
    - run: xmllint --noout public/index.xml && grep -c '<item>' public/index.xml
    - run: ./scripts/check-links.sh public
    - run: git add layouts hugo.toml && git commit -m "Publish whole posts in the feed"
- name: openapi-pagination
  host: codex
  steps:
    - user: Our GitHub importer stops at 30 repos. Check https://docs.github.com/en/rest/using-the-rest-api/using-pagination-in-the-rest-api, fix, commit.
    - run: wget -qO- https://docs.github.com/en/rest/using-the-rest-api/using-pagination-in-the-rest-api | grep -i -m5 'link'
    - run: rg -n "per_page|/repos" --type ts
    - read: src/import.ts
    - run: jq 'length' test/fixtures/repos.json
    - run: jq '.[0:2]' test/fixtures/repos.json > test/fixtures/page2.json
    - edit: src/import.ts
    - edit: src/import_test.ts
    - run: deno check src/import.ts && deno task build
    - run: deno test --allow-read
    - run: git add -A; git commit -m "Follow the next link when importing"; git log -1 --stat
