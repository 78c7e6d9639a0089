import { fstatSync, readSync, writeSync } from 'node:fs';
import { codedError, codeOf, type TidegateError } from '../../base/errors.ts';

// A hook reads and writes the bare descriptors, so that its answer is whole before the process exits.

export const DEADLINE_SECONDS = 8;

const MAX_EVENT_BYTES = 64 * 1024 * 1024;
const CHUNK_BYTES = 64 * 1024;

export const lateError = (deadlineMs: number): TidegateError =>
  codedError('deadline', `no answer within ${deadlineMs / 1000} s`);

/** Makes standard input non-blocking, so that a sender who stalls cannot hold the hook past its deadline. */
function stopBlocking(): void {
  const status = fstatSync(0);
  if (status.isFIFO() || status.isSocket()) process.stdin.pause();
}

function whenReady(transfer: () => number, deadlineMs = Number.POSITIVE_INFINITY): number {
  for (;;) {
    try {
      return transfer();
    } catch (cause) {
      if (codeOf(cause) === 'EOF') return 0;
      if (codeOf(cause) !== 'EAGAIN') throw cause;
      if (process.uptime() * 1000 > deadlineMs) throw lateError(deadlineMs);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 0.2);
    }
  }
}

export function readInput(deadlineMs: number): Buffer {
  stopBlocking();
  const chunks: Buffer[] = [];
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  for (let size = 0; size <= MAX_EVENT_BYTES; ) {
    const length = whenReady(() => readSync(0, buffer), deadlineMs);
    if (length === 0) return Buffer.concat(chunks);
    chunks.push(Buffer.from(buffer.subarray(0, length)));
    size += length;
  }
  throw codedError('too_large', `the hook event is larger than the limit of ${MAX_EVENT_BYTES} bytes`);
}

export function writeAll(descriptor: number, text: string): void {
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length; ) written += whenReady(() => writeSync(descriptor, bytes, written));
}
