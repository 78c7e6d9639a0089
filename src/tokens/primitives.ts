import {
  createHmac,
  createPrivateKey,
  createPublicKey,
  type KeyObject,
  randomBytes,
  sign,
  timingSafeEqual,
  verify,
} from 'node:crypto';
import { labelled } from '../base/signing.ts';

// Keys, MACs and signatures travel as base64url text.

/** 32 bytes, in the one spelling that base64url has for them. */
export const isKeyText = (text: unknown): text is string =>
  typeof text === 'string' && /^[\w-]{42}[AEIMQUYcgkosw048]$/.test(text);

export const bytesOf = (text: string): Buffer => Buffer.from(text, 'base64url');

export const randomText = (bytes: number): string => randomBytes(bytes).toString('base64url');

export const mac = (key: Buffer, purpose: string, body: string): string =>
  createHmac('sha256', key).update(labelled(purpose, body)).digest('base64url');

/** Takes the same time wherever the two differ. */
export function sameSecret(expected: string, given: string): boolean {
  const [left, right] = [Buffer.from(expected), Buffer.from(given)];
  return left.length === right.length && timingSafeEqual(left, right);
}

// RFC 8410: the DER that precedes a 32-byte Ed25519 seed.
const PKCS8_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex');

export const privateKeyOf = (seed: string): KeyObject =>
  createPrivateKey({ key: Buffer.concat([PKCS8_PREFIX, bytesOf(seed)]), format: 'der', type: 'pkcs8' });

export const publicKeyOf = (privateKey: KeyObject): string =>
  String(createPublicKey(privateKey).export({ format: 'jwk' }).x);

export const signBytes = (privateKey: KeyObject, message: Uint8Array): string =>
  sign(null, message, privateKey).toString('base64url');

export function verifyBytes(publicKey: string, message: Uint8Array, signature: string): boolean {
  if (!isKeyText(publicKey) || !/^[\w-]{85}[AQgw]$/.test(signature)) return false;
  const key = createPublicKey({ key: { kty: 'OKP', crv: 'Ed25519', x: publicKey }, format: 'jwk' });
  return verify(null, message, key, bytesOf(signature));
}

export const signText = (privateKey: KeyObject, purpose: string, body: string): string =>
  signBytes(privateKey, Buffer.from(labelled(purpose, body)));

export const verifyText = (publicKey: string, purpose: string, body: string, signature: string): boolean =>
  verifyBytes(publicKey, Buffer.from(labelled(purpose, body)), signature);
