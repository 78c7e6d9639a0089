import { randomUUID } from 'node:crypto';
import { linkSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { codeOf } from './errors.ts';

/** Undefined if what `read` looks for is not there. */
export function ifPresent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (cause) {
    if (codeOf(cause) === 'ENOENT' || codeOf(cause) === 'ENOTDIR') return undefined;
    throw cause;
  }
}

/** Gives `work` an unused name beside `path`, so that nobody sees a half-written file. Whatever stays there is removed. */
export function withDraft(path: string, work: (draft: string) => void): void {
  const draft = `${path}.${randomUUID()}.tmp`;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    work(draft);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

/** Creates a private file that is whole from its first moment. False if another process got there first. */
export function createOnce(path: string, content: string | Uint8Array): boolean {
  try {
    withDraft(path, (draft) => {
      writeFileSync(draft, content, { flag: 'wx', mode: 0o600, flush: true });
      linkSync(draft, path);
    });
    return true;
  } catch (cause) {
    if (codeOf(cause) === 'EEXIST' && (cause as NodeJS.ErrnoException).syscall === 'link') return false;
    throw cause;
  }
}

/** Creates or replaces a private file in one step. */
export const replaceFile = (path: string, content: string | Uint8Array): void =>
  withDraft(path, (draft) => {
    writeFileSync(draft, content, { mode: 0o600 });
    renameSync(draft, path);
  });

export async function withTemporaryFolder<T>(prefix: string, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), prefix));
  return work(folder).finally(() => rmSync(folder, { recursive: true, force: true }));
}
