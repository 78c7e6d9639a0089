import type { Command } from '../command.ts';

const DIFF_FLAGS = `-abpRsuwWz --patch --no-patch --stat --numstat --shortstat --dirstat --summary --compact-summary --raw
  --name-only --name-status --cached --staged --check --color --no-color --color-words --color-moved --word-diff --unified
  --diff-filter --find-renames --find-copies --no-renames --ignore-all-space --ignore-space-change --ignore-blank-lines
  --ignore-space-at-eol --exit-code --quiet --no-ext-diff --no-textconv --minimal --patience --histogram --relative
  --binary --no-prefix --function-context --merge-base --submodule --full-index --text --diff-algorithm --word-diff-regex
  --ignore-cr-at-eol --ignore-submodules --irreversible-delete --no-relative --patch-with-stat --stat-width --src-prefix
  --dst-prefix --inter-hunk-context --pickaxe-regex --pickaxe-all --color-moved-ws --no-indent-heuristic`;

const LOG_FLAGS = `-#iEFgmc --oneline --graph --tags --decorate --no-decorate --pretty --format
  --abbrev --abbrev-commit --follow --merges --no-merges --first-parent --reverse --left-right --cherry-pick --count --not
  --topo-order --date-order --all-match --invert-grep --regexp-ignore-case --full-history --source --parents --root
  --no-commit-id --simplify-by-decoration --no-walk --no-notes --no-show-signature --left-only --right-only
  --relative-date --boundary --ancestry-path --cherry --cherry-mark --max-parents --min-parents --walk-reflogs
  --extended-regexp --fixed-strings --perl-regexp --no-abbrev --no-abbrev-commit --diff-merges --cc --objects`;

const history: Command = {
  flags: `${DIFF_FLAGS} ${LOG_FLAGS} -r`,
  attached: '-UMCB',
  takes: {
    text: '-nSG --max-count --skip --since --until --after --before --author --committer --grep --date',
    revision: '-L',
    write: '--output',
  },
  rest: 'revision',
  does: ['readsRepository'],
  when: { '--all --branches --remotes': { does: ['readsEveryRef'] } },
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

const AFTER_COMMIT = 'prepare-commit-msg post-commit post-rewrite';
const ON_MERGE = `pre-merge-commit commit-msg post-merge pre-rebase post-checkout ${AFTER_COMMIT}`;

/** Going on after a conflict makes an ordinary commit. */
const combines = (flags: string, valued: string): Command => ({
  ...changes(`${flags} --skip`, valued),
  rest: 'commit',
  hooks: ON_MERGE,
  when: { '--continue': { hooks: `pre-commit ${ON_MERGE}` }, '--abort --quit': { hooks: 'post-checkout' } },
});

const transfer: Command = { first: 'remote', rest: 'refspec', does: ['reachesRemote', 'writesRepository'] };

export const GIT: Command = {
  flags: '-P --no-pager --no-optional-locks --literal-pathspecs',
  takes: { folder: '-C', gitSetting: '-c' },
  sub: {
    version: {},
    'help format-patch archive hash-object': { flags: '*', rest: 'text', does: ['unclear'] },
    gc: changes('-q --auto --quiet --aggressive'),
    status: {
      ...looks(
        '-sbvz --short --branch --porcelain --long --ignored --untracked-files --show-stash --no-renames --ahead-behind --verbose --ignore-submodules',
      ),
      attached: '-u',
    },
    'log show rev-list whatchanged diff-tree diff-files diff-index range-diff': history,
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
    blame: {
      ...looks('-eflnpstw --porcelain --line-porcelain', '-L --date --since'),
      attached: '-MC',
      rest: 'revision',
    },
    grep: {
      ...looks(
        '-#cEFhHiIlLnoPqvwW --cached --line-number --ignore-case --name-only --count --heading --break --color --files-with-matches --extended-regexp --fixed-strings --word-regexp --full-name',
        '-ABCem --max-count --max-depth',
      ),
      first: 'text',
      rest: 'revision',
      when: { '-e': { first: 'none' } },
    },
    'cat-file': { ...looks('-epst'), rest: 'revision' },
    'ls-files': {
      ...looks(
        '-cdimostuz --cached --others --modified --deleted --ignored --stage --exclude-standard --error-unmatch --eol --full-name --directory --unmerged',
      ),
      prints: ['trackedFiles', '-cmoz --cached --others --modified --exclude-standard'],
    },
    'ls-tree': looks('-dlrtz --name-only --full-tree --long'),
    'rev-parse': {
      ...looks(
        '-q --short --verify --quiet --abbrev-ref --symbolic-full-name --show-toplevel --show-prefix --git-dir --git-common-dir --is-inside-work-tree --absolute-git-dir --show-cdup --git-path --is-shallow-repository',
      ),
      prints: ['revision', '--short --verify --abbrev-ref --show-toplevel'],
    },
    'merge-base': { ...looks('--is-ancestor --fork-point'), prints: ['revision', ''] },
    describe: {
      ...looks('--tags --always --dirty --long --abbrev --exact-match', '--match'),
      prints: ['revision', '--tags --always --abbrev'],
    },
    'show-ref for-each-ref name-rev cherry count-objects check-ignore check-attr fsck': looks(
      '-anvqH --heads --tags --verify --quiet --name-only',
      '--format --sort --count',
    ),
    'symbolic-ref': { ...looks('-q --short --quiet'), first: 'text', rest: 'unknown' },
    branch: {
      ...looks(
        '-aclqrv --quiet --points-at --unset-upstream --all --list --remotes --verbose --show-current --merged --no-merged --contains --no-color --track --no-track',
        '-u --sort --format --set-upstream-to',
      ),
      when: { '-dDfmM --delete --force --move': { does: ['writesRepository'] } },
      prints: ['revision', '--show-current'],
    },
    tag: {
      ...changes(
        '-adfl --list --annotate --delete --contains --points-at --merged --no-merged --force',
        '-m --message --sort --format',
      ),
      attached: '-n',
    },

    init: { ...changes('-q --quiet', '-b --initial-branch'), rest: 'makeFolder' },
    add: {
      ...changes('-AnNuv --all --update --dry-run --intent-to-add --renormalize --chmod --verbose'),
      rest: 'revision',
      when: { '-f --force': { rest: 'readTree' } },
    },
    commit: {
      ...changes(
        '-anqsv --all --amend --no-edit --no-verify --allow-empty --signoff --quiet --no-gpg-sign --reset-author --dry-run --only --allow-empty-message --gpg-sign --cleanup',
      ),
      attached: '-S',
      hooks: `pre-commit commit-msg ${AFTER_COMMIT}`,
      when: { '-n --no-verify': { hooks: AFTER_COMMIT } },
      takes: { text: '-mC --message --author --date --fixup --squash --trailer', read: '-F --file' },
    },
    checkout: {
      ...changes('-fqt --force --quiet --track --no-track --detach --ours --theirs', '-bB --orphan'),
      rest: 'restore',
      hooks: 'post-checkout',
    },
    switch: {
      ...changes('-dfqt --detach --track --no-track --quiet', '-cC --create'),
      rest: 'commit',
      hooks: 'post-checkout',
    },
    restore: {
      ...changes('-qSW --staged --worktree --ours --theirs'),
      takes: { commit: '-s --source' },
      rest: 'restore',
    },
    reset: { ...changes('-q --soft --mixed --hard --keep --merge --quiet'), rest: 'commit' },
    merge: combines(
      '-q --ff --no-ff --ff-only --squash --no-edit --no-commit --no-verify --quiet',
      '-mX --strategy-option',
    ),
    rebase: combines('-q --autostash --autosquash --no-verify --quiet', '-X --onto'),
    'cherry-pick revert': combines('-nx --no-edit --no-commit --allow-empty', '-mX'),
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
        add: { ...changes('-fd --detach', '-bB'), first: 'writeTree', rest: 'revision', hooks: 'post-checkout' },
        remove: { ...changes('-f --force'), rest: 'deleteTree' },
      },
    },
    bisect: {
      sub: { 'start good bad skip reset log': changes(''), run: { flags: '*', rest: 'text', does: ['runs'] } },
    },
    submodule: {
      sub: {
        status: looks('--recursive'),
        'update init sync': { flags: '*', rest: 'text', does: ['unclear'] },
        add: { takes: { text: '-b' }, first: 'clone', rest: 'makeFolder', does: ['reachesRemote', 'unknown'] },
      },
      bare: { does: ['readsRepository'] },
    },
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
      flags: '-fpqtv --prune --tags --no-tags --quiet --unshallow --force --dry-run',
      when: { '--all': { does: ['readsEveryRef'] }, '--multiple': { rest: 'remote' } },
      takes: { text: '--depth' },
    },
    pull: {
      ...transfer,
      flags: '-qrv --rebase --no-rebase --ff --ff-only --no-ff --no-edit --autostash --prune --tags --quiet',
      does: ['reachesRemote', 'writesRepository', 'merges'],
      hooks: ON_MERGE,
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
      hooks: 'pre-push',
      when: {
        '--no-verify': { hooks: '' },
        '-df --force --force-with-lease --force-if-includes --delete --mirror --prune': { does: ['irreversible'] },
      },
    },
  },
};
