import type { Table } from '../command.ts';

export const FILES: Table = {
  'ls stat readlink realpath df': { inert: true },
  du: {
    flags: '-achkmsxLb --apparent-size --summarize --human-readable --total',
    takes: { text: '-d --max-depth --exclude' },
    rest: 'text',
  },
  tree: {
    flags: '-adfFhiCnpsDJt --dirsfirst --gitignore --noreport --prune --du',
    takes: { text: '-LIP --charset --filelimit --sort', write: '-o' },
    rest: 'text',
  },
  'fd fdfind': {
    flags: '-01aFgHiIlpsu --hidden --no-ignore --glob --full-path --absolute-path',
    takes: { text: '-deEtS --extension --type --exclude --max-depth --min-depth --max-results --size --color' },
    rest: 'text',
  },
  file: { flags: '-bhiLI --brief --mime --mime-type --mime-encoding', rest: 'text' },
  mkdir: { flags: '-pv --parents', takes: { text: '-m' }, rest: 'makeFolder' },
  mktemp: { flags: '-dq --directory', takes: { text: '-t' }, rest: 'write', prints: ['temporary', '-dq --directory'] },
  touch: { flags: '-acm', takes: { text: '-dtr' }, rest: 'write' },
  truncate: { flags: '-c', takes: { text: '-s --size' }, rest: 'write' },
  rm: { flags: '-dfiIv --force --verbose', rest: 'delete', when: { '-rR --recursive': { rest: 'deleteTree' } } },
  'rmdir unlink': { flags: '-v --ignore-fail-on-non-empty', rest: 'delete' },
  shred: { flags: '-fuvz', takes: { text: '-n' }, rest: 'write', does: ['irreversible'] },
  cp: {
    flags: '-afinprRuv --recursive --force --archive --no-clobber --preserve --verbose',
    rest: 'copy',
    last: 'text',
    takes: { code: '-t' },
    when: { '-LT --parents': { does: ['runs'] } },
  },
  mv: {
    flags: '-finuv --force --no-clobber --verbose',
    rest: 'move',
    last: 'text',
    takes: { code: '-t' },
    when: { '-T': { does: ['runs'] } },
  },
  // Later calls see through a symbolic link, but a hard link is a second name that no rule covers.
  ln: { flags: '-fnv --force', rest: 'code', last: 'text', when: { '-s --symbolic': { rest: 'link' } } },
  'chmod chown chgrp': {
    flags: '-fv',
    first: 'text',
    rest: 'changeMode',
    when: { '-R --recursive': { rest: 'changeTreeMode' }, '-rwx': { first: 'none' } },
  },
  tar: {
    dashless: true,
    flags: '-zjJv --gzip --zstd',
    takes: { text: '--exclude --strip-components', archive: '-f --file', code: '-C --directory' },
    rest: 'unknown',
    when: {
      '-c --create': { rest: 'readTree', does: ['packs', 'hidesOrigins'] },
      '-t --list': { rest: 'text' },
      '-x --extract': { rest: 'text', does: ['runs'] },
    },
  },
  zip: { flags: '-#qrj', takes: { text: '-x' }, first: 'write', rest: 'readLinkedTree', does: ['hidesOrigins'] },
  zipinfo: { flags: '-1lms', first: 'read', rest: 'text' },
  // What these write depends on their input, so only a sandbox can hold them.
  'unzip gzip gunzip bzip2 xz zstd 7z dd install split csplit patch dos2unix unix2dos rename envsubst': {
    does: ['runs'],
  },
};
