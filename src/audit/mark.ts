import { codedError, type TidegateError } from '../base/errors.ts';
import type { Signer } from '../base/signing.ts';

/** A place in the chain: an entry's number and signature. */
export interface Mark {
  readonly seq: number;
  readonly signature: string;
}

/** The place before the first entry. */
export const ORIGIN: Mark = { seq: 0, signature: '' };

/** A head says that the log reaches at least this far; a checkpoint, that it was pruned up to here. */
export type MarkPurpose = 'audit-head' | 'audit-checkpoint' | 'archive-start' | 'archive-end';

export const LOG_VERSION = 1;

export function unknownVersion(what: string, version: number): TidegateError {
  const message = `${what} has format ${version}, and this Tidegate reads format ${LOG_VERSION}: upgrade Tidegate`;
  return codedError('unknown_version', message);
}

export function signMark(signer: Signer, purpose: MarkPurpose, { seq, signature }: Mark): string {
  const body = `${LOG_VERSION}\t${seq}\t${signature}`;
  return `${body}\t${signer.sign(purpose, body)}`;
}

/** Undefined unless `text` was signed for this purpose. */
export function readMark(signer: Signer, purpose: MarkPurpose, text: unknown): Mark | undefined {
  if (typeof text !== 'string') return undefined;
  const end = text.lastIndexOf('\t');
  const body = text.slice(0, end);
  if (end < 0 || !signer.verify(purpose, body, text.slice(end + 1))) return undefined;
  const [version, seq, signature = ''] = body.split('\t');
  if (Number(version) !== LOG_VERSION) throw unknownVersion(`the signed ${purpose}`, Number(version));
  return { seq: Number(seq), signature };
}
