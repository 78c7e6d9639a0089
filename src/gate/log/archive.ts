import { closeSync, createWriteStream, fsyncSync, openSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { entryLine, headerLine } from '../../audit/archive.ts';
import { unseal } from '../../audit/chain.ts';
import type { Mark } from '../../audit/mark.ts';
import { type Progress, type Verification, verifyChain } from '../../audit/verify.ts';
import { codedError, codeOf, messageOf } from '../../base/errors.ts';
import { isCompressed, openArchive } from './archive-file.ts';
import type { Journal } from './journal.ts';

export interface ArchiveOptions {
  /** A file that does not exist yet. */
  readonly path: string;
  /** The archive ends before the first event at or after this time. */
  readonly before: number;
  readonly now: number;
  readonly progress?: Progress | undefined;
}

/** Few enough that calls hardly wait for the lock. */
const PRUNED_AT_ONCE = 5000;
const CHUNK = 64 * 1024;

/** Moves the oldest events to a file. Nothing leaves the store until the file is on disk and has been verified. */
export async function archiveLog(journal: Journal, options: ArchiveOptions): Promise<Verification> {
  const { path, before, now, progress } = options;
  const { signer, store } = journal;
  const bounds = await journal.bounds();
  const sound = await verifyChain(signer, bounds, store.entries(), progress);
  const { after } = bounds;
  if (!sound.ok || after === 'invalid') return sound;

  const through = await lastBefore(journal, before, sound.earlier + sound.events);
  if (!through) return { ...sound, events: 0 };
  await writeNew(path, textOf(journal, after, through));
  const written = await openArchive(signer, path);
  const result = await verifyChain(signer, written.bounds, written.entries, progress);
  if (!result.ok) return result;

  await journal.transact(now, (_, record) => record({ type: 'archive', first: after.seq + 1, last: through.seq }));
  for (let done = after.seq; done < through.seq; done += PRUNED_AT_ONCE) {
    await journal.transact(now, (tx) => {
      const entry = tx.entryAt(Math.min(done + PRUNED_AT_ONCE, through.seq));
      if (entry) journal.prune(tx, entry);
    });
  }
  return result;
}

async function lastBefore({ store, signer }: Journal, time: number, end: number): Promise<Mark | undefined> {
  let last: Mark | undefined;
  for await (const entry of store.entries()) {
    if (entry.seq > end || (unseal(signer, entry)?.time ?? time) >= time) break;
    last = entry;
  }
  return last;
}

async function* textOf({ store, signer }: Journal, after: Mark, through: Mark): AsyncIterable<string> {
  let text = headerLine(signer, after, through);
  for await (const entry of store.entries(after.seq + 1)) {
    if (entry.seq > through.seq) break;
    text += entryLine(entry);
    if (text.length < CHUNK) continue;
    yield text;
    text = '';
  }
  yield text;
}

async function writeNew(path: string, text: AsyncIterable<string>): Promise<void> {
  let fd: number | undefined;
  try {
    fd = openSync(path, 'wx', 0o600);
    const file = createWriteStream(path, { flags: 'r+' });
    await (isCompressed(path) ? pipeline(text, createGzip(), file) : pipeline(text, file));
    fsyncSync(fd);
    syncFolder(dirname(path));
  } catch (cause) {
    if (fd !== undefined) rmSync(path, { force: true });
    const why = codeOf(cause) === 'EEXIST' ? 'it exists already' : messageOf(cause);
    throw codedError('archive_failed', `cannot write ${path}: ${why}. Nothing was pruned`, { cause });
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** Or a power cut could lose the file's name after its events were pruned. */
function syncFolder(folder: string): void {
  let fd: number | undefined;
  try {
    fd = openSync(folder, 'r');
    fsyncSync(fd);
  } catch (cause) {
    // Windows and some network file systems cannot do this for a folder.
    if (!['EPERM', 'EACCES', 'EISDIR', 'EINVAL', 'ENOTSUP'].includes(codeOf(cause) ?? '')) throw cause;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
