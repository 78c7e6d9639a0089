import { messageOf, TidegateError } from '../base/errors.ts';
import type { Agent } from './agent.ts';
import type { Decision } from './contract.ts';
import { messageFor } from './refusal.ts';

const BAD_INPUT: readonly string[] = ['invalid_input', 'too_large'];

/** Whatever breaks while the gate decides, the answer is deny. The caller's own mistakes are named to it, and logged. */
export async function denialFor({ gate, conversation, subject }: Agent, cause: unknown, id: string): Promise<Decision> {
  const code = cause instanceof TidegateError ? cause.code : 'internal_error';
  const isBadInput = BAD_INPUT.includes(code);
  if (isBadInput || code === 'internal_error') {
    const event = { type: 'decision', id, conversation, subject, verdict: 'deny', reasons: [code] };
    await gate.journal.transact(gate.now(), (_, record) => record(event)).catch(() => undefined);
  }
  const message = `${messageFor('deny', [code], id)}${isBadInput ? ` Cause: ${messageOf(cause)}.` : ''}`;
  return {
    id,
    verdict: 'deny',
    reasons: [code],
    message,
    objections: [],
    trace: [],
    args: {},
    fault: messageOf(cause),
  };
}
