import { createReadStream } from 'node:fs';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { readEntry, readHeader } from '../../audit/archive.ts';
import type { LogEntry } from '../../audit/event.ts';
import type { Bounds } from '../../audit/verify.ts';
import { codedError, codeOf, messageOf } from '../../base/errors.ts';
import { MAX_CHARACTERS } from '../../base/json.ts';
import type { Signer } from '../../base/signing.ts';

export const isCompressed = (path: string): boolean => /\.gz$/i.test(path);

async function* linesOf(path: string): AsyncGenerator<string, undefined> {
  const file = createReadStream(path);
  // A pipeline's error also reaches whoever reads its last stream.
  const stream: Readable = isCompressed(path) ? pipeline(file, createGunzip(), () => {}) : file;
  let rest = '';
  try {
    for await (const chunk of stream.setEncoding('utf8')) {
      const lines: string[] = chunk.split('\n');
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? '';
      if (rest.length > MAX_CHARACTERS) throw new Error(`a line passes the limit of ${MAX_CHARACTERS} characters`);
      for (const line of lines) if (line.trim()) yield line.trim();
    }
  } catch (cause) {
    const code = codeOf(cause)?.startsWith('Z_') ? 'log_damaged' : 'invalid_input';
    throw codedError(code, `cannot read the archive ${path}: ${messageOf(cause)}`, { cause });
  }
  if (rest.trim()) yield rest.trim();
}

/** The entries can be read once, and come as they are: verify or unseal them. */
export async function openArchive(
  signer: Signer,
  path: string,
): Promise<{ bounds: Bounds; entries: AsyncIterable<LogEntry> }> {
  const lines = linesOf(path);
  const bounds = readHeader(signer, (await lines.next()).value ?? '', path);
  async function* entries(): AsyncIterable<LogEntry> {
    for await (const line of lines) yield readEntry(line);
  }
  return { bounds, entries: entries() };
}
