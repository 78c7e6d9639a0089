# Model-written. `shows` is the part of a result that matters: the links on a page, or the lines of a search.
- name: express-5-upgrade
  host: claude-code
  steps:
    - user: Our routes broke after the Express 5 bump. Follow https://expressjs.com/en/guide/migrating-5.html and fix them, then commit.
    - run: git status && git log --oneline -5
    - read: package.json
    - fetch: https://expressjs.com/en/guide/migrating-5.html
    - { grep: 'app\.(del|get)\(', shows: "src/routes/files.js:12:app.get('/files/*', serve)" }
    - read: src/routes/files.js
    - read: src/routes/users.js
    - run: npm test 2>&1 | tail -40
    - edit: src/routes/files.js
    - edit: src/routes/users.js
    - run: grep -rn "req.param(" src --include='*.js'
    - edit: src/middleware/paging.js
    - run: npm run build
    - run: npm test
    - run: git diff --stat
    - run: git add -A && git commit -m "Adapt routes to Express 5"
- name: react-query-suspense
  host: claude-code
  steps:
    - user: Move the dashboard to suspense queries. Check the current TanStack Query docs first.
    - { glob: "src/**/*.tsx", shows: "src/Dashboard.tsx\nsrc/App.tsx" }
    - read: src/Dashboard.tsx
    - {
        search: TanStack Query v5 useSuspenseQuery,
        shows: "https://tanstack.com/query/v5/docs/framework/react/guides/suspense",
      }
    - {
        fetch: "https://tanstack.com/query/v5/docs/framework/react/guides/suspense",
        shows: "[Reference](https://tanstack.com/query/v5/docs/framework/react/reference/useSuspenseQuery)",
      }
    - fetch: https://tanstack.com/query/v5/docs/framework/react/reference/useSuspenseQuery
    - plan: Convert hooks, add a boundary, update tests
    - edit: src/Dashboard.tsx
    - write: src/QueryBoundary.tsx
    - edit: src/App.tsx
    - run: npx tsc --noEmit
    - run: pnpm vitest run src/Dashboard.test.tsx
    - edit: src/Dashboard.test.tsx
    - run: pnpm vitest run && pnpm build
    - user: Looks good, commit it.
    - run: git status --short
    - run: |
        git add src && git commit -m "$(cat <<'EOF'
        Use suspense queries on the dashboard

        Loading states now come from one boundary.
        EOF
        )"
- name: vite-chunk-warning
  host: gemini-cli
  steps:
    - user: The build warns about a 900 kB chunk. Split it sensibly and commit.
    - list: .
    - read: vite.config.ts
    - run: npm run build 2>&1 | tail -20
    - { search: vite manualChunks vendor splitting, shows: "https://vite.dev/guide/build#chunking-strategy" }
    - fetch: https://vite.dev/guide/build#chunking-strategy
    - run: du -sh dist/assets/* | sort -h | tail -5
    - edit: vite.config.ts
    - edit: src/router.ts
    - run: rm -rf dist && npm run build
    - run: ls -lh dist/assets
    - run: npm test -- --run
    - run: git diff HEAD
    - run: git commit -am "Split the chart library into its own chunk"
- name: zod-error-format
  host: codex
  steps:
    - user: Validation errors changed shape with zod 4. See https://zod.dev/v4/changelog and fix the API responses. Commit when green.
    - run: pwd && ls -la && git status -sb
    - run: rg -n "flatten\(|\.errors" src test
    - fetch: https://zod.dev/v4/changelog
    - run: cat node_modules/zod/package.json | jq -r .version
    - run: sed -n '1,120p' node_modules/zod/v4/core/errors.d.ts
    - run: nl -ba src/http/errors.ts | sed -n '1,90p'
    - edit: src/http/errors.ts
    - run: node -e "const {z}=require('zod');console.log(z.treeifyError(z.string().safeParse(1).error))"
    - edit: test/errors.test.ts
    - run: npm run build && npm test
    - run: npx prettier --check src test
    - run: git diff --check
    - run: git add src/http/errors.ts test/errors.test.ts && git commit -m "Format zod 4 issues in API errors"
- name: add-rate-limiter
  host: claude-code
  steps:
    - user: Add rate limiting to the login route with a well-kept library, test it and commit.
    - read: package.json
    - read: src/server.ts
    - { search: fastify rate limit plugin per route, shows: "https://github.com/fastify/fastify-rate-limit" }
    - fetch: https://github.com/fastify/fastify-rate-limit
    - run: npm view @fastify/rate-limit version
    - run: npm install @fastify/rate-limit
    - edit: src/server.ts
    - edit: src/routes/login.ts
    - read: .env.example
    - edit: .env.example
    - write: test/login-limit.test.ts
    - run: npm run build
    - run: NODE_ENV=test npx jest test/login-limit.test.ts --runInBand
    - run: npm run lint -- --fix
    - run: git add . && git commit -m "Limit login attempts"
- name: eslint-flat-config
  host: gemini-cli
  steps:
    - user: Migrate us to the flat config, per https://eslint.org/docs/latest/use/configure/migration-guide, and commit.
    - {
        fetch: "https://eslint.org/docs/latest/use/configure/migration-guide",
        shows: "See [ignoring files](./ignore).",
      }
    - read: .eslintrc.json
    - read: .eslintignore
    - fetch: https://eslint.org/docs/latest/use/configure/ignore
    - write: eslint.config.js
    - run: git rm .eslintrc.json .eslintignore
    - edit: package.json
    - run: npx eslint . 2>&1 | head -50
    - edit: src/legacy/table.js
    - run: yarn lint && yarn build
    - run: yarn test --watchAll=false
    - run: git add -A
    - run: git commit -m "Move ESLint to the flat config"
- name: monorepo-date-bug
  host: claude-code
  steps:
    - user: Fix issue 212, the off-by-one day in invoices. Commit on a new branch.
    - {
        run: gh issue view 212 --comments,
        shows: "Dates shift in UTC-5. Maybe https://date-fns.org/docs/parseISO explains it.",
      }
    - run: git checkout -b fix/invoice-date
    - agent: Find where invoice dates are parsed
    - { grep: 'new Date\(', shows: "packages/billing/src/due.ts:8:  const day = new Date(text);" }
    - read: packages/billing/src/due.ts
    - fetch: https://date-fns.org/docs/parseISO
    - run: git blame -L 1,20 packages/billing/src/due.ts
    - edit: packages/billing/src/due.test.ts
    - run: cd packages/billing && TZ=America/New_York pnpm test due
    - edit: packages/billing/src/due.ts
    - run: for tz in UTC America/New_York Asia/Tokyo; do TZ=$tz pnpm --filter billing test; done
    - run: pnpm -r build
    - write: .changeset/quiet-days-shift.md
    - run: 'git add -A && git commit -m "Parse invoice dates as local days" -m "Fixes #212"'
    - run: git log --oneline -3
- name: playwright-flake
  host: codex
  steps:
    - user: checkout.spec.ts is flaky. Work out why, fix it and commit.
    - run: rg --files -g '*.spec.ts' | head
    - read: e2e/checkout.spec.ts
    - read: playwright.config.ts
    - search: playwright auto-waiting web-first assertions
    - run: git log -5 --format='%h %ad %s' --date=short -- e2e/checkout.spec.ts
    - run: npm run build
    - run: npx playwright test e2e/checkout.spec.ts --repeat-each=10 --reporter=line > /tmp/e2e.log 2>&1; tail -30 /tmp/e2e.log
    - run: grep -c "Timeout" /tmp/e2e.log
    - edit: e2e/checkout.spec.ts
    - run: timeout 300 npx playwright test e2e/checkout.spec.ts --repeat-each=20
    - run: rm -rf test-results playwright-report
    - run: git status --porcelain
    - run: git commit -am "Wait for the total, not for a fixed time"
- name: next-metadata
  host: claude-code
  steps:
    - user: Add Open Graph tags to blog posts (https://nextjs.org/docs/app/api-reference/functions/generate-metadata). Commit it.
    - run: find app -name 'page.tsx' -not -path '*/node_modules/*'
    - read: app/blog/[slug]/page.tsx
    - fetch: https://nextjs.org/docs/app/api-reference/functions/generate-metadata
    - read: lib/posts.ts
    - edit: app/blog/[slug]/page.tsx
    - edit: app/layout.tsx
    - run: mkdir -p public/og && cp public/logo.png public/og/default.png
    - run: npm run build 2>&1 | grep -iE "error|warn" || echo clean
    - run: grep -o '<meta property="og:[a-z]*"' .next/server/app/blog/hello.html | sort -u
    - run: npm test
    - run: git add app public/og && git commit -m "Add Open Graph tags to posts"
- name: node-test-runner
  host: gemini-cli
  steps:
    - user: Drop mocha for the built-in runner. Docs are at https://nodejs.org/api/test.html. Commit afterwards.
    - fetch: https://nodejs.org/api/test.html
    - run: node --version && ls test
    - read: test/queue.test.js
    - plan: Convert each file, then the script
    - run: sed -i "s/require('mocha')/require('node:test')/" test/*.test.js
    - edit: test/queue.test.js
    - edit: package.json
    - run: rm .mocharc.yml
    - run: node --test test/
    - run: npm run build --if-present
    - edit: README.md
    - run: git status && git diff HEAD && git log -n 3
    - run: git add -A && git commit -m "Run tests with node:test"
