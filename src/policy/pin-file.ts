import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { digest } from '../base/signing.ts';

export const FOUND_NAME = 'tidegate.yaml';

/** The last link is not followed: a stranger's folder could otherwise borrow the trust of another project's file. */
export function pinnedPath(path: string): string {
  const folder = dirname(resolve(path));
  return join(existsSync(folder) ? realpathSync(folder) : folder, basename(path));
}

/** One file for each pin, so that two processes never rewrite the same one. */
export const pinFile = (home: string, path: string): string =>
  join(home, 'policy-pins', `${digest('policy-path', pinnedPath(path))}.json`);
