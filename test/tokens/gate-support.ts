import { onTestFinished } from 'vitest';
import { createGate } from '../../src/gate/create.ts';
import { policy } from './support.ts';

/** A real gate with a clock that the test moves. A `holder`'s calls give the verdict, or the reasons of a denial. */
export async function gateWith({ algorithm, ...options } = {}) {
  const clock = { now: Date.now() };
  const gate = await createGate({ policy, clock: () => clock.now, ...options });
  onTestFinished(() => gate.close());
  if (algorithm) await gate.capabilities.keys.rotate({ algorithm });
  let count = 0;
  const holder = (tokens, subject) => {
    const conversation = gate.conversation({ id: `c${count++}`, tokens: tokens && [tokens].flat(), subject });
    return async (tool, args = {}, extra = {}) => {
      const { verdict, reasons } = await conversation.admit({ tool, args, ...extra });
      return verdict === 'deny' ? reasons.join(' ') : verdict;
    };
  };
  return { gate, clock, holder, capabilities: gate.capabilities };
}
