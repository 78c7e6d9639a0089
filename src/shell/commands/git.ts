import type { Command } from '../command.ts';

const DIFF_FLAGS = `-abpRsuwWz --patch --no-patch --stat --numstat --shortstat --dirstat --summary --compact-summary --raw
  --name-only --name-status --cached --staged --check --color --no-color --color-words --color-moved --word-diff --unified
  --diff-filter --find-renames --find-copies --no-renames --ignore-all-space --ignore-space-change --ignore-blank-lines
  --ignore-space-at-eol --exit-code --quiet --no-ext-diff --no-textconv --minimal --patience --histogram --relative
  --binary --no-prefix --function-context --merge-base --submodule --full-index`;

const LOG_FLAGS = `-#iEFgmc --oneline --graph --all --branches --tags --remotes --decorate --no-decorate --pretty --format
  --abbrev --abbrev-commit --follow --merges --no-merges --first-parent --reverse --left-right --cherry-pick --count --not
  --topo-order --date-order --all-match --invert-grep --regexp-ignore-case --full-history --source --parents --root
  --no-commit-id --simplify-by-decoration --no-walk`;

const history: Command = {
  flags: `${DIFF_FLAGS} ${LOG_FLAGS} -r`,
  attached: '-UMC',
  takes: {
    text: '-nSG --max-count --skip --since --until --after --before --author --committer --grep --date',
    revision: '-L',
    write: '--output',
  },
  rest: 'revision',
  does: ['readsRepository'],
};

const looks = (flags: string, valued = ''): Command => ({
  flags,
  takes: { text: valued },
  rest: 'text',
  does: ['readsRepository'],
});

const changes = (flags: string, valued = ''): Command => ({
  flags,
  takes: { text: valued },
  rest: 'text',
  does: ['readsRepository', 'writesRepository'],
});

const RESUME = '--continue --abort --skip --quit';
const transfer: Command = { first: 'remote', rest: 'refspec', does: ['reachesRemote', 'writesRepository'] };

export const GIT: Command = {
  flags: '-P --no-pager --no-optional-locks --literal-pathspecs',
  takes: { folder: '-C', gitSetting: '-c' },
  sub: {
    version: {},
    status: {
      ...looks('-sbvz --short --branch --porcelain --long --ignored --untracked-files --show-stash'),
      attached: '-u',
    },
    'log show rev-list whatchanged diff-tree diff-index range-diff': history,
    diff: {
      ...history,
      prints: ['trackedFiles', '--name-only --cached --staged --diff-filter'],
      when: { '--no-index': { rest: 'readTree' } },
    },
    shortlog: {
      ...history,
      flags: `${LOG_FLAGS} -sne --summary --numbered --email`,
      takes: { text: '--since --until --author' },
    },
    reflog: {
      ...history,
      sub: { 'expire delete drop': { ...changes('*'), does: ['irreversible', 'writesRepository'] } },
    },
    blame: { ...looks('-elpstw --porcelain --line-porcelain', '-L --date'), attached: '-MC', rest: 'revision' },
    grep: {
      ...looks(
        '-#cEFhHiIlLnoPqvwW --cached --line-number --ignore-case --name-only --count --heading --break',
        '-ABCe',
      ),
      first: 'text',
      rest: 'revision',
      when: { '-e': { first: 'none' } },
    },
    'cat-file': { ...looks('-epst'), rest: 'revision' },
    'ls-files': {
      ...looks(
        '-cdimostuz --cached --others --modified --deleted --ignored --stage --exclude-standard --error-unmatch',
      ),
      prints: ['trackedFiles', '-cmoz --cached --others --modified --exclude-standard'],
    },
    'ls-tree': looks('-dlrtz --name-only --full-tree --long'),
    'rev-parse': {
      ...looks(
        '-q --short --verify --quiet --abbrev-ref --symbolic-full-name --show-toplevel --show-prefix --git-dir --git-common-dir --is-inside-work-tree',
      ),
      prints: ['revision', '--short --verify --abbrev-ref --show-toplevel'],
    },
    'merge-base': { ...looks('--is-ancestor --fork-point'), prints: ['revision', ''] },
    describe: {
      ...looks('--tags --always --dirty --long --abbrev --exact-match', '--match'),
      prints: ['revision', '--tags --always --abbrev'],
    },
    'show-ref for-each-ref name-rev cherry count-objects check-ignore': looks(
      '-vqH --heads --tags --verify --quiet --name-only',
      '--format --sort --count',
    ),
    'symbolic-ref': { ...looks('-q --short --quiet'), first: 'text', rest: 'unknown' },
    branch: {
      ...looks(
        '-alrv --all --list --remotes --verbose --show-current --merged --no-merged --contains --no-color --track --no-track',
        '-u --sort --format --set-upstream-to',
      ),
      when: { '-dDfmM --delete --force --move': { does: ['writesRepository'] } },
      prints: ['revision', '--show-current'],
    },
    tag: {
      ...changes('-adfl --list --annotate --delete --contains --points-at', '-m --message --sort --format'),
      attached: '-n',
    },

    init: { ...changes('-q --quiet', '-b --initial-branch'), rest: 'makeFolder' },
    add: {
      ...changes('-AnNuv --all --update --dry-run --intent-to-add --renormalize'),
      rest: 'revision',
      when: { '-f --force': { rest: 'readTree' } },
    },
    commit: {
      ...changes(
        '-anqsv --all --amend --no-edit --no-verify --allow-empty --signoff --quiet --no-gpg-sign --reset-author --dry-run --only',
      ),
      takes: { text: '-mC --message --author --date --fixup --squash --trailer', read: '-F --file' },
    },
    checkout: { ...changes('-fqt --force --quiet --track --detach --ours --theirs', '-bB --orphan'), rest: 'restore' },
    switch: changes('-dfqt --detach --track --quiet', '-cC --create'),
    restore: { ...changes('-qSW --staged --worktree --ours --theirs', '-s --source'), rest: 'restore' },
    reset: changes('-q --soft --mixed --hard --keep --merge --quiet'),
    merge: changes(`-q ${RESUME} --ff --no-ff --ff-only --squash --no-edit --no-commit --quiet`, '-mX'),
    rebase: changes(`-q ${RESUME} --autostash --autosquash --quiet`, '-X --onto'),
    'cherry-pick revert': changes(`-nx ${RESUME} --no-edit --no-commit`, '-mX'),
    rm: {
      ...changes('-fqr --force --quiet --ignore-unmatch'),
      rest: 'deleteTracked',
      when: { '--cached': { rest: 'text' } },
    },
    mv: { ...changes('-fkv'), rest: 'move', last: 'text' },
    clean: { ...looks('-dnqxX --dry-run', '-e'), when: { '-f --force': { does: ['cleansRepository'] } } },
    apply: {
      ...changes('-3Rv --check --stat --cached --index --3way --reverse --recount --whitespace --verbose'),
      rest: 'patch',
      implied: '-',
    },
    stash: {
      ...changes('-kqu --include-untracked --keep-index --quiet', '-m --message'),
      rest: 'unknown',
      sub: {
        'push save': changes('-kqu --include-untracked --keep-index --staged --quiet', '-m --message'),
        'pop apply drop clear branch': changes('-q --index --quiet'),
        'list show': history,
      },
    },
    worktree: {
      sub: {
        'list prune': looks('-v --porcelain'),
        add: { ...changes('-fd --detach', '-bB'), first: 'makeFolder' },
        remove: { ...changes('-f --force'), rest: 'deleteTree' },
      },
    },
    bisect: {
      sub: { 'start good bad skip reset log': changes(''), run: { flags: '*', rest: 'text', does: ['runs'] } },
    },
    submodule: { sub: { status: looks('--recursive') }, bare: { does: ['readsRepository'] } },
    config: {
      flags: '-l --list --local --show-origin --show-scope --bool --null',
      first: 'configKey',
      rest: 'configValue',
      does: ['printsGitConfig'],
      when: {
        '--get --get-all --get-regexp': { rest: 'text' },
        '--add --unset --unset-all --replace-all': { does: ['writesGitConfig'] },
        '--global': { does: ['globalConfig'] },
      },
    },
    remote: {
      flags: '-v --verbose',
      does: ['printsGitConfig'],
      sub: {
        'get-url': { flags: '--push --all', rest: 'text', does: ['printsGitConfig'] },
        'show prune': { flags: '-n', rest: 'remote', does: ['printsGitConfig', 'reachesRemote'] },
        'add remove rm rename set-url': { flags: '--add --push', rest: 'text', does: ['writesGitConfig'] },
      },
    },
    credential: { rest: 'text', does: ['printsSecret', 'unknown'] },

    fetch: {
      ...transfer,
      flags: '-fpqtv --all --prune --tags --no-tags --quiet --unshallow --force --dry-run',
      takes: { text: '--depth' },
    },
    pull: {
      ...transfer,
      flags: '-qrv --rebase --no-rebase --ff --ff-only --no-ff --no-edit --autostash --prune --tags --quiet',
    },
    'ls-remote': {
      ...transfer,
      flags: '-hqt --heads --tags --refs --symref --exit-code',
      does: ['reachesRemote', 'printsGitConfig'],
    },
    clone: {
      flags: '-q --quiet --single-branch --no-tags',
      takes: { text: '-b --branch --depth --filter' },
      first: 'clone',
      rest: 'makeFolder',
      does: ['reachesRemote'],
    },
    push: {
      ...transfer,
      flags: '-nquv --set-upstream --tags --follow-tags --all --dry-run --no-verify --quiet --atomic',
      does: ['reachesRemote', 'sends', 'readsRepository'],
      when: {
        '-df --force --force-with-lease --force-if-includes --delete --mirror --prune': { does: ['irreversible'] },
      },
    },
  },
};
