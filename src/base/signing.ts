import { hash } from 'node:crypto';

/** Signs with an issuer's active key and verifies with any key of its ring that is not revoked. */
export interface Signer {
  /** The signature names its key, so it stays valid after rotation. */
  sign(purpose: string, body: string): string;
  /** False, never an exception, for anything malformed. */
  verify(purpose: string, body: string, signature: string): boolean;
}

/** Purpose and version come first, so that one kind of message can never pass for another. */
export const labelled = (purpose: string, body: string): string => `tidegate/${purpose}/v1\0${body}`;

export const sha256 = (data: string | Uint8Array): string => hash('sha256', data, 'base64url');

export const digest = (purpose: string, body: string): string => sha256(labelled(purpose, body));
