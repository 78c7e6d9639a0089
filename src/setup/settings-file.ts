import * as fs from 'node:fs';
import { messageOf } from '../base/errors.ts';
import { ifPresent, withDraft } from '../base/files.ts';
import { decodeText } from '../base/text.ts';
import { configError, lineAt } from './syntax.ts';

const MAX_BYTES = 64 * 1024 * 1024;

/** A file of the user's, as it was read. */
export interface SettingsFile {
  readonly path: string;
  /** Undefined if there is no such file. */
  readonly bytes: Buffer | undefined;
  readonly text: string;
}

export function readBytes(path: string): Buffer | undefined {
  try {
    const stats = ifPresent(() => fs.statSync(path));
    if (stats && !stats.isFile()) throw new Error('it is not a regular file');
    if (stats && stats.size > MAX_BYTES) throw new Error(`it is larger than the limit of ${MAX_BYTES} bytes`);
    return stats && ifPresent(() => fs.readFileSync(path));
  } catch (cause) {
    throw configError(path, `cannot be read: ${messageOf(cause)}.`);
  }
}

export function readSettings(path: string): SettingsFile {
  const bytes = readBytes(path);
  try {
    return { path, bytes, text: bytes ? decodeText(bytes) : '' };
  } catch {
    const lossy = String(bytes);
    const line = lineAt(lossy, lossy.indexOf('\ufffd'));
    throw configError(`${path}:${line}`, 'is not valid UTF-8 or UTF-16. Save it as UTF-8.');
  }
}

/** `text` in the encoding of `file`, with its byte-order mark if it had one. */
export function encodeLike({ bytes }: SettingsFile, text: string): Buffer {
  const mark = bytes?.toString('hex', 0, 3) ?? '';
  if (mark.startsWith('fffe')) return Buffer.from(`\ufeff${text}`, 'utf16le');
  if (mark.startsWith('feff')) return Buffer.from(`\ufeff${text}`, 'utf16le').swap16();
  return Buffer.from(mark === 'efbbbf' ? `\ufeff${text}` : text);
}

/** Replaces a file in one step. It keeps its mode and owner, and a link to it stays a link. A new one is private. */
export function writeWhole(path: string, content: Buffer | string): void {
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  const target = stats ? fs.realpathSync(path) : path;
  try {
    if (stats) fs.accessSync(target, fs.constants.W_OK);
    withDraft(target, (draft) => {
      fs.writeFileSync(draft, content, { mode: 0o600, flush: true });
      if (stats && process.getuid?.() === 0) fs.chownSync(draft, stats.uid, stats.gid);
      if (stats) fs.chmodSync(draft, stats.mode);
      fs.renameSync(draft, target);
    });
  } catch (cause) {
    throw configError(path, `cannot be written: ${messageOf(cause)}.`);
  }
}
