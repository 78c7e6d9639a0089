import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { isUnder } from '../values/path.ts';
import { type Rules, realPath } from './rules.ts';
import type { Survey } from './survey.ts';

/** Codex's own sandbox has cut the network already, and forbids what setting up a second empty one takes. */
function isCutOff(): boolean {
  if (process.env.CODEX_SANDBOX_NETWORK_DISABLED !== '1') return false;
  const devices = readFileSync('/proc/self/net/dev', 'utf8').match(/^ *[^\s:]+(?=:)/gm) ?? [];
  return devices.length === 1 && devices[0].trim() === 'lo';
}

export const isolation = (): string[] => [
  '--unshare-all',
  ...(isCutOff() ? ['--share-net'] : []),
  ...['--die-with-parent', '--new-session', '--cap-drop', 'ALL'],
  ...['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'],
  // Root may write to these without any capability.
  ...['/proc/sys', '/proc/sysrq-trigger'].flatMap((path) => ['--ro-bind-try', path, path]),
];

type Access = 'blank' | 'read' | 'write' | 'secret';

function mountOf(path: string, access: Access): string[] {
  if (access === 'blank') return ['--tmpfs', path];
  if (access !== 'secret') return [access === 'write' ? '--bind-try' : '--ro-bind-try', path, path];
  return statSync(path).isDirectory() ? ['--tmpfs', path, '--remount-ro', path] : ['--dev-bind', '/dev/null', path];
}

/** The mounts that confine a command, outermost first. */
export function mountsFor(rules: Rules, found: Survey, toolchains: readonly string[]): string[] {
  const mounts = new Map<string, Access>();
  const accessTo = (path: string): Access => mounts.get(path) ?? (path === '/' ? 'read' : accessTo(dirname(path)));
  const existing = (paths: readonly string[]): string[] =>
    paths
      .filter((path) => existsSync(path))
      .map(realPath)
      .sort();
  const restrict = (path: string, access: Access): void => {
    // A mount point cannot be renamed, so no folder above can be swapped for a copy.
    for (let above = dirname(path); above !== '/'; above = dirname(above)) {
      if (accessTo(above) === 'write') mounts.set(above, 'write');
    }
    mounts.set(path, access);
  };

  for (const path of existing(['/home', '/root', '/run', '/tmp', '/var/tmp', rules.userHome])) {
    if (path !== '/') mounts.set(path, 'blank');
  }
  for (const path of [...toolchains, '/run/current-system']) mounts.set(path, 'read');
  for (const path of [...rules.scratch, ...rules.workspace, ...found.writable]) mounts.set(path, 'write');
  for (const path of existing(found.readOnly)) if (accessTo(path) === 'write') restrict(path, 'read');
  for (const path of existing([...found.secret, ...found.closed])) {
    if (!['read', 'write'].includes(accessTo(path))) continue;
    for (const below of mounts.keys()) if (isUnder(below, path)) mounts.delete(below);
    restrict(path, 'secret');
  }
  return [...mounts].sort(([a], [b]) => a.length - b.length).flatMap(([path, access]) => mountOf(path, access));
}
