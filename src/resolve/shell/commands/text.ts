import type { Command, Table } from '../command.ts';

const reader = (flags: string, valued = ''): Command => ({ flags, takes: { text: valued }, rest: 'read' });

const encoder = (command: Command): Command => ({ ...command, does: ['hidesOrigins'] });
const filter = (command: Command): Command => ({ ...command, does: ['reshapes'] });

export const TEXT: Table = {
  cat: {
    ...reader('-AbeEnstTuv --number --number-nonblank --show-all --show-ends --show-tabs --squeeze-blank'),
    prints: ['input', ''],
  },
  head: { ...reader('-#qvz --quiet', '-nc --lines --bytes'), prints: ['someLines', '-#n'] },
  tail: { ...reader('-#qvzfFr --quiet --follow', '-ncs --lines --bytes --pid'), prints: ['someLines', '-#n'] },
  wc: { ...reader('-clmwL --lines --words --bytes --chars'), prints: ['number', '-l'] },
  nl: reader('-p', '-bnwsvi'),
  'tac rev': filter(reader('')),
  'bat batcat': { ...reader('-npP --plain', '-lr --language --line-range --paging --color --style'), prompts: true },
  shuf: reader('-rz', '-ni'),
  tr: { inert: true, does: ['reshapes'] },
  cut: filter(
    reader('-snz --complement --only-delimited', '-bcdf --delimiter --fields --characters --output-delimiter'),
  ),
  paste: reader('-sz', '-d'),
  join: reader('-i', '-12ajteov'),
  comm: reader('-123'),
  cmp: reader('-slb --silent --quiet', '-ni'),
  column: reader('-txe', '-socN'),
  'fold fmt': filter(reader('-#bsu', '-w')),
  'expand unexpand': reader('-ai', '-t'),
  od: encoder({ ...reader('-abcdfosvx', '-AjNt'), attached: '-w' }),
  hexdump: encoder(reader('-bcCdovx', '-ns')),
  strings: reader('-#a', '-nte'),
  'base64 base32': encoder(reader('-dDi --decode', '-w --wrap')),
  'md5 md5sum sha1sum sha256sum sha512sum b2sum cksum': {
    ...reader('-bqt --tag'),
    when: { '-c --check': { does: ['runs'] } },
  },
  shasum: reader('-bt', '-a'),
  'zcat bzcat xzcat': reader('-f'),
  iconv: encoder(reader('-cs', '-ft')),
  xxd: encoder({ flags: '-abipruE', takes: { text: '-cgls' }, first: 'read', rest: 'write' }),
  uniq: {
    flags: '-cdDiuz --count',
    takes: { text: '-fsw' },
    first: 'read',
    rest: 'write',
    prints: ['someLines', '-du'],
  },
  sort: {
    flags:
      '-bcCdfghiMmnRrsuVz --reverse --unique --numeric-sort --human-numeric-sort --version-sort --stable --ignore-case',
    takes: { text: '-kt --key --field-separator --parallel', write: '-o --output' },
    rest: 'read',
    prints: ['someLines', '-nruVz'],
  },
  tee: { flags: '-aip --append', rest: 'write' },
  diff: {
    flags: `-abBciNpqstTuwyZ --brief --color --unified --side-by-side --suppress-common-lines --ignore-all-space
      --ignore-space-change --ignore-blank-lines --strip-trailing-cr --new-file`,
    takes: { text: '-UCWxI --exclude --label --width' },
    rest: 'readLinkedTree',
    when: { '-r --recursive': {} },
  },
  'grep egrep fgrep': {
    flags: `-#abcEFGhHiIlLnoPqsTUvwxzZ --color --colour --count --extended-regexp --fixed-strings --perl-regexp
      --ignore-case --invert-match --line-number --line-buffered --only-matching --quiet --silent --text --null
      --word-regexp --line-regexp --files-with-matches --files-without-match --no-filename --with-filename --no-messages
      --no-group-separator --byte-offset --basic-regexp --initial-tab`,
    takes: {
      text: `-ABCem --regexp --include --exclude --exclude-dir --max-count --context --after-context --before-context
        --binary-files --group-separator`,
      read: '-f --file',
    },
    first: 'text',
    rest: 'read',
    when: {
      '-ef --regexp --file': { first: 'none' },
      '-h --no-filename': { does: ['hidesOrigins'] },
      '-o --only-matching': { does: ['reshapes'] },
      '-r --recursive': { rest: 'readTree', implied: '.' },
      '-R': { rest: 'readLinkedTree', implied: '.' },
    },
    prints: ['foundFiles', '-lrRiEFwen --include --exclude --exclude-dir'],
  },
  rg: {
    flags: `-.0abcFhHiIlnNoPpqsSuUvwx --hidden --count --count-matches --column --fixed-strings --files-with-matches --json --text
      --files-without-match --heading --no-heading --ignore-case --smart-case --case-sensitive --invert-match --pcre2
      --line-number --no-line-number --multiline --multiline-dotall --only-matching --quiet --stats --trim --vimgrep
      --word-regexp --line-regexp --with-filename --no-filename --no-messages --no-ignore --no-ignore-vcs --null
      --no-config --type-list --pretty --passthru --max-columns-preview --unrestricted --binary --crlf
      --byte-offset --no-ignore-parent --no-ignore-dot --no-require-git --include-zero --glob-case-insensitive`,
    takes: {
      text: `-ABCdeEgjmMrtT --regexp --glob --iglob --type --type-not --type-add --max-count --max-depth --max-columns
        --max-filesize --context --after-context --before-context --color --colors --replace --sort --sortr --threads
        --engine --encoding --context-separator --path-separator`,
      read: '-f --file --ignore-file',
    },
    first: 'text',
    rest: 'readTree',
    implied: '.',
    when: {
      '-ef --regexp --file': { first: 'none' },
      '-I --no-filename': { does: ['hidesOrigins'] },
      '-L --follow': { rest: 'readLinkedTree' },
      '--files': { first: 'none', rest: 'text' },
    },
    prints: ['foundFiles', '-liFwegtSn --files --files-with-matches --glob --type'],
  },
  'sed gsed': {
    flags: '-nErsuz --quiet --silent --regexp-extended --posix --null-data',
    attached: '-i',
    takes: { sed: '-e --expression' },
    first: 'sed',
    does: ['reshapes'],
    rest: 'read',
    when: { '-e --expression': { first: 'none' }, '-i --in-place': { rest: 'edit' } },
  },
  'awk gawk mawk nawk': { takes: { text: '-Fv' }, first: 'awk', rest: 'read', does: ['reshapes'] },
  jq: {
    flags: `-aCcejMnrRsS --raw-output --raw-input --compact-output --slurp --sort-keys --null-input --exit-status --tab
      --join-output --color-output --monochrome-output --stream`,
    takes: { text: '--indent', pair: '--arg --argjson', filePair: '--slurpfile --rawfile' },
    first: 'jq',
    does: ['reshapes'],
    rest: 'read',
  },
};
