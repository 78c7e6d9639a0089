import type { ShellContext, ShellEffects } from './effects.ts';

/** No command is described yet, so every command line has unknown effects. */
export function analyse(command: string, _context: ShellContext): ShellEffects {
  const none = { reads: [], writes: [], deletes: [], contacts: [], runs: [], irreversible: [], touchesGate: [] };
  return { ...none, interactive: [], printsSecret: false, printsUntrusted: false, unknown: [command] };
}
