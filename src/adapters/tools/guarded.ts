import { codedError, type TidegateError } from '../../base/errors.ts';
import { isObject, type JsonObject } from '../../base/json.ts';
import type { Call } from '../../gate/contract.ts';
import type { Conversation } from '../../gate/conversation.ts';
import type { CallOptions } from '../../gate/events.ts';
import { Refusal } from '../../gate/refusal.ts';

/** The most that a tool reads from a file, a response or a command. */
export const MAX_BYTES = 1024 * 1024;

export interface ToolContext {
  readonly conversation: Conversation;
  /** The workspace, as a real path. */
  readonly cwd: string;
  readonly timeoutMs: number;
}

/** Runs a tool through the gate, on the arguments that were judged. A call that may not run throws a `Refusal`. */
export async function guarded<T>(
  { conversation, cwd }: ToolContext,
  call: Call,
  run: (args: JsonObject) => Promise<T>,
  options?: CallOptions,
): Promise<T> {
  const outcome = await conversation.session.run({ ...call, cwd }, run, options);
  if (!outcome.ran) throw new Refusal(outcome.decision);
  return outcome.value;
}

export function textArgument(args: unknown, name: string): string {
  const value = isObject(args) ? args[name] : undefined;
  if (typeof value !== 'string') throw codedError('invalid_input', `the argument ${name} must be text`);
  return value;
}

export const tooLarge = (what: string): TidegateError => codedError('too_large', `${what} is over ${MAX_BYTES} bytes`);
