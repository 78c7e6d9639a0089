import { dirname } from 'node:path';
import { isUnder } from '../../values/path.ts';
import { expressionOf, type Rules } from './rules.ts';
import type { Survey } from './survey.ts';

export const SEATBELT = '/usr/bin/sandbox-exec';

const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&')}"`;
const below = (paths: readonly string[]): string[] => paths.map((path) => `(subpath ${quoted(path)})`);
const exactly = (paths: readonly string[]): string[] => paths.map((path) => `(literal ${quoted(path)})`);
const matching = (patterns: readonly string[]): string[] =>
  patterns.map((pattern) => `(regex ${quoted(expressionOf(pattern))})`);

/** A rule with no filter would cover everything, so it is left out. */
const rule = (action: string, filters: readonly string[]): string[] =>
  filters.length > 0 ? [`(${action}\n  ${filters.join('\n  ')})`] : [];

const foldersAbove = (path: string): string[] =>
  dirname(path) === path ? [] : [dirname(path), ...foldersAbove(dirname(path))];

/** A Seatbelt profile. The last rule that fits decides, and nothing allows the network or the keychain. */
export function profileFor(rules: Rules, found: Survey, toolchains: readonly string[]): string {
  const writable = [...rules.workspace, ...rules.scratch];
  const exempt = matching(rules.notSecret).map((filter) => `(require-not ${filter})`);
  const secrets = matching(rules.secret).map((filter) => `(require-all ${[filter, ...exempt].join(' ')})`);
  const holders = [...found.secret, ...found.readOnly]
    .flatMap(foldersAbove)
    .filter((folder) => writable.some((root) => isUnder(folder, root)));
  return [
    '(version 1)',
    '(deny default)',
    '(allow process-exec process-fork sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty file-read*)',
    '(allow signal process-info* (target same-sandbox))',
    '(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.logger"))',
    ...rule('deny file-read-data', below(['/Users', rules.userHome])),
    ...rule('allow file-read-data', below([...toolchains, ...writable])),
    ...rule('allow file-write*', [...below([...writable, '/dev/fd']), ...exactly(['/dev/null', '/dev/zero'])]),
    ...rule('deny file-write*', matching(rules.readOnly)),
    ...rule('deny file-write-unlink', exactly([...new Set(holders)])),
    ...rule('deny file-read-data file-write*', secrets),
  ].join('\n');
}
