import { createReadStream } from 'node:fs';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { codedError, codeOf, messageOf } from '../../base/errors.ts';
import { decoderFor } from '../../base/text.ts';

export const MAX_LINE = 64 * 1024 * 1024;

export interface Line {
  readonly number: number;
  readonly text: string;
}

function open(file: string, onBytes: (count: number) => void): Readable {
  const source = file === '-' ? process.stdin : createReadStream(file, { highWaterMark: 256 * 1024 });
  source.on('data', (chunk: Buffer | string) => onBytes(chunk.length)).pause();
  // A fault in either stream reaches whoever reads the last.
  return /\.gz$/i.test(file) ? pipeline(source, createGunzip(), () => undefined) : source;
}

/** Streams the lines that are not blank, from a file as editors save it, a gzip file, or `-` for standard input. */
export async function* linesOf(file: string, onBytes: (count: number) => void): AsyncGenerator<Line> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let [pending, number, afterReturn] = ['', 0, false];
  try {
    for await (const chunk of open(file, onBytes)) {
      decoder ??= decoderFor(chunk);
      const text = decoder.decode(chunk, { stream: true });
      const parts = (afterReturn && text.startsWith('\n') ? text.slice(1) : text).split(/\r\n|\n|\r/);
      afterReturn = text.endsWith('\r');
      parts[0] = pending + parts[0];
      pending = parts.pop() ?? '';
      for (const line of parts) {
        number++;
        if (line.trim() !== '') yield { number, text: line };
      }
      if (pending.length > MAX_LINE)
        throw new Error(`line ${number + 1} is longer than the limit of ${MAX_LINE} characters`);
    }
    pending += decoder?.decode() ?? '';
  } catch (cause) {
    const why: Readonly<Record<string, string>> = {
      ENOENT: 'there is no such file',
      EISDIR: 'it is a folder; give the files in it',
      ERR_ENCODING_INVALID_ENCODED_DATA: `at or after line ${number + 1} it is not UTF-8 text; save it as UTF-8`,
    };
    throw codedError('invalid_transcript', `cannot read ${file}: ${why[codeOf(cause) ?? ''] ?? messageOf(cause)}`, {
      cause,
    });
  }
  if (pending.trim() !== '') yield { number: number + 1, text: pending };
}
