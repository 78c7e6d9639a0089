# Model-written.
- name: pydantic-validators
  host: claude-code
  steps:
    - user: Get rid of the pydantic deprecation warnings, using https://docs.pydantic.dev/latest/migration/. Commit when the tests pass.
    - run: python -m pytest -q 2>&1 | tail -30
    - fetch: https://docs.pydantic.dev/latest/migration/
    - { grep: "@validator|class Config", shows: "shop/models.py:14:    @validator('sku')" }
    - read: shop/models.py
    - edit: shop/models.py
    - edit: shop/settings.py
    - run: grep -rln '\.dict()' shop tests | xargs sed -i 's/\.dict()/.model_dump()/g'
    - run: source .venv/bin/activate && pytest -q -W error::DeprecationWarning
    - run: ruff check . && ruff format --check .
    - run: mypy shop
    - run: python -m build --no-isolation
    - run: git diff --stat
    - run: git commit -am "Use the pydantic 2 API"
- name: django-constraint
  host: codex
  steps:
    - user: Bookings can overlap. Add a database constraint, with a migration and a test, and commit.
    - run: ls && cat AGENTS.md 2>/dev/null; git branch --show-current
    - read: bookings/models.py
    - search: django ExclusionConstraint overlapping ranges
    - run: ls bookings/migrations | tail -3
    - edit: bookings/models.py
    - run: python manage.py makemigrations bookings -n no_overlap
    - run: python manage.py sqlmigrate bookings 0008
    - write: bookings/tests/test_overlap.py
    - run: python manage.py check && python -m compileall -q bookings
    - run: DJANGO_SETTINGS_MODULE=site_config.test python manage.py test bookings
    - run: git add bookings && git commit -m "Forbid overlapping bookings"
    - run: git show --stat HEAD
- name: pandas-copy-on-write
  host: gemini-cli
  steps:
    - user: clean.py gives wrong totals since pandas 3. Look it up, fix and commit.
    - read: pipeline/clean.py
    - {
        search: pandas 3 chained assignment copy on write,
        shows: "[1] https://pandas.pydata.org/docs/user_guide/copy_on_write.html",
      }
    - fetch: https://pandas.pydata.org/docs/user_guide/copy_on_write.html
    - run: head -5 data/sample.csv && wc -l data/sample.csv
    - run: |
        python3 - <<'EOF'
        import pandas as pd
        print(pd.read_csv("data/sample.csv").dtypes)
        EOF
    - edit: pipeline/clean.py
    - edit: tests/test_clean.py
    - run: uv run pytest tests/test_clean.py -x
    - run: awk -F, 'NR>1 {s+=$3} END {print s}' data/sample.csv
    - run: make build
    - run: git add pipeline tests && git commit -m "Assign with loc under copy-on-write"
- name: fastapi-lifespan
  host: claude-code
  steps:
    - user: Replace on_event with lifespan (https://fastapi.tiangolo.com/advanced/events/), commit and push.
    - read: app/main.py
    - {
        fetch: "https://fastapi.tiangolo.com/advanced/events/",
        shows: '<a href="../testing-events/">Testing events</a>',
      }
    - fetch: https://fastapi.tiangolo.com/advanced/testing-events/
    - read: app/db.py
    - edit: app/main.py
    - read: tests/conftest.py
    - edit: tests/conftest.py
    - run: poetry run pytest -q
    - run: poetry build
    - run: git add -u && git commit -m "Open the pool in a lifespan handler"
    - run: git push
- name: click-completion
  host: codex
  steps:
    - user: Add shell completion for profile names. Reference is https://click.palletsprojects.com/en/stable/shell-completion/ . Then commit.
    - run: rg -n "profile" src/ -g '*.py' | head -40
    - run: curl -fsSL https://click.palletsprojects.com/en/stable/shell-completion/ | sed 's/<[^>]*>//g' | head -200
    - read: src/tool/cli.py
    - run: python -c "import click; print(click.__version__)"
    - edit: src/tool/cli.py
    - run: |
        cat > tests/test_completion.py <<'EOF'
        from tool.cli import complete_profile

        def test_prefix():
            assert complete_profile(None, None, "de") == ["default"]
        EOF
    - run: PYTHONPATH=src pytest -q tests/test_completion.py
    - run: hatch build
    - edit: CHANGELOG.md
    - run: git add -A && git commit -q -m "Complete profile names" && git status -sb
- name: httpx-retries
  host: claude-code
  steps:
    - user: The sync job dies on connection resets. Find out what httpx offers and fix it. Commit.
    - run: tail -50 logs/sync.log
    - read: sync/client.py
    - read: .venv/lib/python3.12/site-packages/httpx/_transports/default.py
    - {
        search: httpx HTTPTransport retries ReadError,
        shows: "https://www.python-httpx.org/advanced/transports/ https://github.com/encode/httpx/discussions/2056",
      }
    - fetch: https://www.python-httpx.org/advanced/transports/
    - fetch: https://github.com/encode/httpx/discussions/2056
    - run: pip list 2>/dev/null | grep -i -E "httpx|tenacity"
    - edit: sync/client.py
    - write: tests/test_retry.py
    - run: .venv/bin/python -m pytest tests/test_retry.py -v
    - run: black sync tests && python -m compileall -q sync
    - run: git stash && pytest -q; git stash pop
    - run: git add sync tests && git commit -m "Retry idempotent requests after a reset"
- name: sphinx-warnings
  host: gemini-cli
  steps:
    - user: Make the docs build without warnings and commit.
    - run: make -C docs html 2>&1 | grep WARNING | sort | uniq -c | sort -rn
    - read: docs/conf.py
    - {
        search: sphinx intersphinx_mapping reference target not found,
        shows: "https://www.sphinx-doc.org/en/master/usage/extensions/intersphinx.html",
      }
    - fetch: https://www.sphinx-doc.org/en/master/usage/extensions/intersphinx.html
    - edit: docs/conf.py
    - { grep: ":class:`Frame`", shows: "docs/usage.rst:40::class:`Frame`" }
    - edit: docs/usage.rst
    - run: git mv docs/old_api.rst docs/api.rst
    - run: rm -rf docs/_build && sphinx-build -W docs docs/_build
    - run: tox -e py312
    - run: find . -name __pycache__ -type d -prune -exec rm -rf {} +
    - run: git commit -am "Fix the references in the docs"
- name: sqlalchemy-select
  host: claude-code
  steps:
    - user: Port repo.py to 2.0-style queries. Guide https://docs.sqlalchemy.org/en/20/changelog/migration_20.html. The test database URL is in .env. Commit at the end.
    - read: .env
    - read: store/repo.py
    - fetch: https://docs.sqlalchemy.org/en/20/changelog/migration_20.html
    - run: grep -c "session.query" store/*.py
    - edit: store/repo.py
    - edit: store/reports.py
    - run: export DATABASE_URL=sqlite:///test.db && alembic upgrade head && pytest -q
    - run: sqlite3 test.db '.tables'
    - run: rm -f test.db
    - run: uv build --offline
    - run: git add store && git commit -m "Use select() in the repository"
