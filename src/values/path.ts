import { posix, win32 } from 'node:path';

/** Gives the absolute path that a tool would really open, or undefined if that cannot be told. */
export type PathResolver = (path: string) => string | undefined;

export const MAX_PATH = 4096;

export const isWindowsPath = (path: string): boolean => /^[a-z]:[\\/]/i.test(path);

function windowsPath(path: string): string | undefined {
  const normal = win32.resolve(path).replaceAll('\\', '/').toLowerCase();
  // Streams, short names and trailing dots or spaces are further names for the same file.
  return /:|~\d|[. ](?:\/|$)/.test(normal.slice(2)) ? undefined : normal;
}

/** Resolves by spelling alone, without following links. Windows paths come out in lower case with `/`. */
export function lexicalPath(path: string, cwd: string, home: string): string | undefined {
  if (path === '' || path.length > MAX_PATH || path.includes('\0')) return undefined;
  // Tools differ on whether these are a URL, a network share, another user's home or a plain name.
  if (/^(?:[a-z][a-z0-9+.-]+:\/|\\\\|~[^/\\])/i.test(path)) return undefined;
  const spelt = path.startsWith('~') ? home + path.slice(1) : path;
  if (isWindowsPath(spelt)) return windowsPath(spelt);
  return isWindowsPath(cwd) ? windowsPath(win32.resolve(cwd, spelt)) : posix.resolve(cwd, spelt);
}

/** Compares resolved paths one whole segment at a time. */
export const isUnder = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);

/** A resolved path, and then the folders above it, short of the root. */
export function withParents(path: string): string[] {
  const paths = [path];
  for (let end = path.lastIndexOf('/'); end > 0; end = path.lastIndexOf('/', end - 1)) paths.push(path.slice(0, end));
  return paths;
}
