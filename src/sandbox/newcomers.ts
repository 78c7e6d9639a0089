import { randomBytes } from 'node:crypto';
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf } from '../base/errors.ts';
import type { FileMap } from '../resolve/files/file-map.ts';
import { isUnder } from '../values/path.ts';
import type { Rules } from './rules.ts';
import { type Survey, survey } from './survey.ts';

// A mount cannot protect a path that does not exist yet. These two measures cover such paths on Linux.

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (cause) {
    return codeOf(cause) === 'EPERM';
  }
}

/** Cleaning up races with other sandboxes, and with the user putting files in a folder. Losing is harmless. */
function attempt(step: () => void): void {
  try {
    step();
  } catch {}
}

/** The folders where hosts and git look for their settings, made if need be so that they can be mounted read-only. */
export function reserveSettings(rules: Rules): { folders: string[]; release(): void } {
  const names = rules.permissions.flatMap((pattern) => /^(?:\.\/)?(\.\w[^/*]*)\//.exec(pattern)?.[1] ?? []);
  const folders = rules.workspace.flatMap((root) => [...new Set(['.git', ...names])].map((name) => join(root, name)));
  const missing = folders.filter((folder) => !existsSync(folder));
  const leases = join(rules.gateHome, 'sandbox', 'running');
  // Inside a host's own sandbox the gate's home is read-only, and the empty folders then stay.
  attempt(() => {
    mkdirSync(leases, { recursive: true, mode: 0o700 });
    writeFileSync(join(leases, String(process.pid)), missing.join('\0'), { mode: 0o600 });
  });
  for (const folder of missing) attempt(() => mkdirSync(folder));

  // Removing a folder would lift its mount in every sandbox, so the last one out does it.
  const release = (): void => {
    const holders = readdirSync(leases);
    if (holders.some((pid) => Number(pid) !== process.pid && isAlive(Number(pid)))) return;
    for (const lease of holders.map((pid) => join(leases, pid))) {
      for (const folder of readFileSync(lease, 'utf8').split('\0')) attempt(() => rmdirSync(folder));
      rmSync(lease, { force: true });
    }
  };
  return { folders, release: () => attempt(release) };
}

const identityOf = (path: string): string =>
  lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? `${path}\0${readlinkSync(path)}` : path;

/** A folder that the command has closed could hide a newcomer, so it is opened again. */
function surveyOpened(files: FileMap, before: Survey): Survey {
  for (const tried = new Set(before.closed); ; ) {
    // With a limit, a flood of new files would end the search.
    const found = survey(files, [], Number.POSITIVE_INFINITY);
    const closed = found.closed.filter((folder) => !tried.has(folder));
    if (closed.length === 0) return found;
    for (const folder of closed) {
      tried.add(folder);
      attempt(() => chmodSync(folder, 0o700));
    }
  }
}

function setAside(path: string): string {
  const aside = join(dirname(path), `blocked-${basename(path).slice(0, 40)}-${randomBytes(3).toString('hex')}`);
  attempt(() => chmodSync(dirname(path), statSync(dirname(path)).mode | 0o700));
  renameSync(path, aside);
  return aside;
}

/** Returns the step that renames each protected path that has appeared since, and gives the new names. */
export function watchProtected(files: FileMap, before: Survey): () => string[] {
  const known = new Set(before.readOnly.map(identityOf));
  const isWatched = (path: string): boolean =>
    files.workspace.some(
      (root) => isUnder(path, root) && (basename(path) === '.git' || !files.is('untrusted', path.slice(root.length))),
    );
  // Innermost first, so that no path is moved before its turn.
  const newcomers = (): string[] =>
    surveyOpened(files, before)
      .readOnly.filter((path) => isWatched(path) && !known.has(identityOf(path)))
      .sort((one, other) => other.length - one.length);
  return () => {
    const moved: string[] = [];
    // A repository's objects are only searched once it has been renamed, and could hide another.
    for (let paths = newcomers(); paths.length > 0; paths = newcomers().filter((path) => basename(path) === '.git')) {
      for (const path of paths) moved.push(setAside(path));
    }
    return moved;
  };
}
