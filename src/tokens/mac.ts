import { hash } from 'node:crypto';
import { labelled } from '../base/signing.ts';
import { bytesOf, mac } from './primitives.ts';

export type Mac = (purpose: string, body: string) => string;

const BLOCK = 64;
const DIGEST = 32;
const MAX_MESSAGE = 2048;
const MAX_BYTES_PER_CHARACTER = 3;

function padded(key: Buffer, pad: number, room: number): Buffer {
  const buffer = Buffer.alloc(BLOCK + room, pad);
  for (const [at, byte] of key.entries()) buffer[at] = byte ^ pad;
  return buffer;
}

/**
 * `mac` for a 32-byte key that signs on every call. It is RFC 2104 with the padded keys and labels made once, since two one-shot
 * hashes take about half the time of an Hmac object.
 */
export function preparedMac(secret: string): Mac {
  const key = bytesOf(secret);
  const outer = padded(key, 0x5c, DIGEST);
  const inners = new Map<string, { readonly inner: Buffer; readonly start: number }>();
  const prepare = (purpose: string): { readonly inner: Buffer; readonly start: number } => {
    const label = labelled(purpose, '');
    const inner = padded(key, 0x36, (label.length + MAX_MESSAGE) * MAX_BYTES_PER_CHARACTER);
    const prepared = { inner, start: BLOCK + inner.write(label, BLOCK) };
    inners.set(purpose, prepared);
    return prepared;
  };
  return (purpose, body) => {
    if (body.length > MAX_MESSAGE) return mac(key, purpose, body);
    const { inner, start } = inners.get(purpose) ?? prepare(purpose);
    const message = new Uint8Array(inner.buffer, inner.byteOffset, start + inner.write(body, start));
    outer.write(hash('sha256', message, 'binary'), BLOCK, 'binary');
    return hash('sha256', outer, 'base64url');
  };
}
