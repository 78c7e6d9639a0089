import { type Dirent, existsSync, readdirSync } from 'node:fs';
import { basename, isAbsolute, join, resolve } from 'node:path';
import type { JsonObject } from '../../base/json.ts';
import { diskAt } from '../../resolve/disk.ts';
import { literalPath, type ToolUse, textOr } from '../event.ts';

// Gemini CLI shows its hook a path as the model wrote it, and only then works out which file that means.

/** It decodes up to this many times, and follows links in between. */
const DECODINGS = 3;
const MAX_SEARCHED_FOLDERS = 2_000;

function decoded(path: string): string {
  try {
    return resolve(decodeURIComponent(path));
  } catch {
    return resolve(path);
  }
}

function withDecodings(paths: readonly string[], cwd: string): string[] {
  const disk = diskAt(cwd);
  const all = new Set(paths);
  for (let round = 0; round < DECODINGS; round++) {
    for (const path of [...all].flatMap((spelt) => [spelt, disk.resolve(spelt, cwd) ?? spelt])) {
      if (path.includes('%')) all.add(decoded(path));
    }
  }
  return [...new Set([...all].map((path) => resolve(path)))];
}

/** It drops every NUL, and a leading `@` unless a file has that name, which may change before the call runs. */
function spellingsOf(path: string): string[] {
  const clean = path.replaceAll('\0', '');
  return [...new Set([clean, clean.replace(/^@[\\/]*(?=[^\\/])/, '')])];
}

const placesOf = (path: string, cwd: string): string[] =>
  spellingsOf(path).flatMap((spelt) => [resolve(cwd, spelt), ...(isAbsolute(spelt) ? [spelt] : [])]);

function entriesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    // The host cannot search it either.
    return [];
  }
}

/** The files whose paths end in `path`. The host searches fewer folders, but which ones depends on its ignore rules. */
function search(path: string, cwd: string): { found: string[]; isWhole: boolean } {
  const endings = spellingsOf(path).map((spelt) => spelt.replaceAll('\\', '/'));
  const names = spellingsOf(path).map((spelt) => basename(spelt));
  const [named, folders]: [string[], string[]] = [[], [cwd]];
  for (const [searched, folder] of folders.entries()) {
    if (searched === MAX_SEARCHED_FOLDERS) break;
    for (const entry of entriesIn(folder)) {
      if (entry.isDirectory()) folders.push(join(folder, entry.name));
      else if (entry.isFile() && names.includes(entry.name)) named.push(join(folder, entry.name));
    }
  }
  const found = named.filter((file) => endings.some((end) => file.replaceAll('\\', '/').endsWith(end)));
  return { found, isWhole: folders.length <= MAX_SEARCHED_FOLDERS };
}

/** An edit of a relative path that does not exist goes to whichever file the host finds under that name. */
function editOf(args: JsonObject, path: string, cwd: string): Pick<ToolUse, 'args' | 'pinned'> {
  const places = placesOf(path, cwd);
  const isPlain = places.every((place) => !place.includes('%') && existsSync(place));
  const isSearched = !isAbsolute(spellingsOf(path)[0] ?? '') && args.old_string !== '' && !isPlain;
  const { found, isWhole } = isSearched ? search(path, cwd) : { found: [], isWhole: true };
  const all = withDecodings([...places, ...found], cwd);
  // No row describes `unsearched`, so the call's effects are unknown.
  const judged = { ...args, reads: all, writes: all, ...(!isWhole && { unsearched: path }) };
  if (!isSearched) return { args: judged };
  // The host would also search the folders that the user added to its workspace, which no hook is told of.
  const meant = places.find((place) => existsSync(place)) ?? (found.length === 1 ? found[0] : places.at(-1));
  return { args: judged, pinned: { file_path: meant ?? path } };
}

/** A built-in tool's arguments, with every file that its path could mean in `reads` and `writes`. */
export function withPaths(name: string, given: JsonObject, cwd: string): Pick<ToolUse, 'args' | 'pinned'> {
  const folder = literalPath(textOr(given.dir_path) || '.');
  if (name === 'run_shell_command') return { args: given.dir_path ? { ...given, dir_path: folder } : given };
  if (name === 'grep_search' || name === 'search_file_content') {
    return { args: { ...given, dir_path: withDecodings([resolve(cwd, folder)], cwd) } };
  }
  const path = textOr(given.file_path);
  if (!path || !['read_file', 'write_file', 'replace'].includes(name)) return { args: given };
  const args = { ...given, file_path: literalPath(path.replaceAll('\0', '')) };
  if (name === 'replace') return editOf(args, path, cwd);
  return { args: { ...args, [name === 'read_file' ? 'reads' : 'writes']: withDecodings(placesOf(path, cwd), cwd) } };
}
