import { checkName, checkOptions } from '../../base/checks.ts';
import { codedError } from '../../base/errors.ts';
import type { ConversationOptions, Gate } from '../../gate/gate.ts';

/** What every framework adapter takes, besides the gate. With `ask`, the framework's own approval is not used. */
export interface AgentOptions extends Omit<ConversationOptions, 'id'> {
  /** The conversation's id, in place of the framework's. It must come from your code, never from the model. */
  readonly conversation?: string | undefined;
}

export interface MessageOptions<Message> extends AgentOptions {
  /** Whether the user wrote this user-role message. One that they did not write counts as untrusted content. */
  readonly userWrote?: ((message: Message) => boolean) | undefined;
}

const KEYS = ['conversation', 'ask', 'role', 'phase', 'scope', 'subject', 'tokens', 'cwd'];

export function conversationOptions(options: AgentOptions): ConversationOptions {
  const { ask, role, phase, scope, subject, tokens, cwd } = options;
  return { ask, role, phase, scope, subject, tokens, cwd };
}

/** Finds a mistake when the agent is set up, not at its first call. */
export function checkSetUp(what: string, gate: Gate, options: AgentOptions, ownKeys: readonly string[]): void {
  if (typeof gate?.conversation !== 'function')
    throw codedError('invalid_input', `${what} takes a gate first: pass the result of await createGate(...)`);
  checkOptions(what, options, [...KEYS, ...ownKeys]);
  gate.open({ ...conversationOptions(options), id: options.conversation }, false);
}

/** The first id that is given. Frameworks allow a number. */
export function firstId(...ids: readonly unknown[]): string | undefined {
  const id = ids.find((each) => each !== undefined && each !== null);
  if (id === undefined) return undefined;
  return checkName(typeof id === 'number' ? String(id) : id, "a conversation's id");
}
