import type { ErrorCode } from './error-codes.ts';

/** A fault that the caller can fix or act on. Branch on `code`; the message names the cause and the place. */
export class TidegateError extends Error {
  override readonly name: string = 'TidegateError';
  readonly code: string;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export const codedError = (code: ErrorCode, message: string, options?: ErrorOptions): TidegateError =>
  new TidegateError(code, message, options);

export const messageOf = (cause: unknown): string => (cause instanceof Error ? cause.message : String(cause));

/** The `code` of a Node system error or of a TidegateError. */
export const codeOf = (cause: unknown): string | undefined =>
  cause instanceof Error && 'code' in cause && typeof cause.code === 'string' ? cause.code : undefined;
