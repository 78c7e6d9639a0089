import type { Command, Table } from '../command.ts';

const RUNS: Command = { does: ['runs'] };
const SECRET: Command = { does: ['printsSecret'] };

/** With `flags`, asking for its version or help runs nothing of the project's. */
const TOOL: Command = { ...RUNS, flags: '--version --help' };
const INTERPRETER: Command = {
  ...TOOL,
  does: ['runs', 'interprets'],
  when: { '-i --interactive': { does: ['interactive'] } },
};

/** A registry is named by its kind, since settings and lock files can point it anywhere. */
const manager = (registry: string, downloads: string, more: Table = {}): Command => ({
  ...RUNS,
  sub: {
    // What an install prints comes from code that runs here anyway. Anyone can write what a look-up prints.
    [downloads]: { registry },
    'search audit view info index dlx create': { registry, does: ['printsUntrusted'] },
    'publish unpublish upload yank': { registry, does: ['sends', 'irreversible'] },
    'run exec test': {},
    ...more,
  },
});

const NODE_PACKAGES = manager('npm-registry', 'install i ci add update up upgrade outdated', {
  'config get token': SECRET,
  'show v': { registry: 'npm-registry', does: ['printsUntrusted'] },
});
const PIP = manager('python-index', 'install download', { config: SECRET });
const PYTHON_PROJECTS = manager('python-index', 'install add sync lock update', { pip: PIP, tool: PIP });
const SYSTEM_PACKAGES = manager('system-packages', 'install add update upgrade');

const service = (secrets: string): Command => ({
  does: ['runs', 'printsUntrusted'],
  registry: 'another-machine',
  sub: { [secrets]: SECRET },
});

const CONTAINERS: Table = { 'inspect config': SECRET, 'logs run exec attach search': { does: ['printsUntrusted'] } };

export const TOOLCHAINS: Table = {
  npm: { ...NODE_PACKAGES, flags: '-v --version --help' },
  'pnpm bun': NODE_PACKAGES,
  yarn: { ...NODE_PACKAGES, bare: { registry: 'npm-registry' } },
  'npx bunx': { ...RUNS, when: { '-y --yes': { registry: 'npm-registry' } } },
  pip: { ...PIP, ...TOOL },
  'uv poetry pipenv pdm pipx conda mamba micromamba twine': PYTHON_PROJECTS,
  uvx: { ...RUNS, registry: 'python-index' },
  cargo: manager('crates-registry', 'add install update fetch'),
  go: manager('go-modules', 'get', { mod: manager('go-modules', 'download tidy vendor') }),
  'gem bundle': manager('ruby-gems', 'install add update'),
  composer: manager('php-packages', 'install require update'),
  dotnet: manager('nuget-packages', 'restore add'),
  'apt apt-get apk dnf yum brew': SYSTEM_PACKAGES,

  python: { ...INTERPRETER, sub: { pip: PIP } },
  node: { ...INTERPRETER, flags: '-v --version --help' },
  'lua julia ipython pypy pypy3 nodejs tsx ts-node': INTERPRETER,
  'deno ruby irb perl php R Rscript ghci sqlite3 psql mysql redis-cli mongosh': {
    ...TOOL,
    does: ['runs', 'interprets'],
  },
  'make gmake cmake ctest ninja meson gcc g++ cc c++ clang clang++ java javac': TOOL,
  'just task bazel mvn gradle sbt ant rake rails mix swift xcodebuild flutter dart zig rustc rustfmt gofmt': RUNS,
  'tsc eslint prettier biome jest vitest mocha playwright cypress vite next webpack rollup esbuild turbo nx prisma':
    RUNS,
  'pytest tox nox coverage ruff black isort flake8 pylint mypy pyright uvicorn flask django-admin alembic mkdocs': RUNS,
  'rspec rubocop phpunit golangci-lint staticcheck shellcheck shfmt clang-format clang-tidy pre-commit protoc yq bc':
    RUNS,

  'bats ava tap karma nyc c8 behave robot nosetests gotestsum ginkgo hyperfine valgrind perf py-spy strace gcov lcov':
    RUNS,
  'hugo jekyll sphinx-build typedoc doxygen mdbook pandoc pdflatex latexmk astro nuxt ng storybook tailwindcss sass':
    RUNS,
  'xmllint yamllint markdownlint stylelint hadolint actionlint codespell vale cppcheck bandit ktlint swiftlint oxlint':
    RUNS,
  'hatch flit maturin gunicorn celery jupyter kotlinc scalac elixir cabal stack dune ghc nodemon tsup babel buf': RUNS,
  'gofumpt goimports autopep8 yapf swiftformat stylua taplo dprint cloc tokei scc ag ack ast-grep ctags corepack': RUNS,
  'ldd nm objdump readelf otool ar ld strip pkg-config ffmpeg ffprobe convert magick pdftotext dot openssl': RUNS,
  'py.test pydoc pyflakes pycodestyle pydocstyle pyupgrade gopls cargo-nextest vue-tsc svelte-check eza': RUNS,
  'gdb lldb pdb': { does: ['runs', 'interprets'] },

  'docker podman docker-compose': {
    ...TOOL,
    registry: 'another-machine',
    sub: { ...CONTAINERS, 'compose container': { sub: CONTAINERS } },
  },
  'kubectl helm': service('get config'),
  'aws gcloud az terraform vercel fly heroku wrangler': service(
    'auth configure secretsmanager secrets ssm sts output env config',
  ),
};
