import { fstatSync } from 'node:fs';
import { join } from 'node:path';
import { DEADLINE_SECONDS, readInput, writeAll } from '../../adapters/hooks/stdio.ts';
import { messageOf } from '../../base/errors.ts';
import { defaultHome } from '../../base/home.ts';
import { requireCached } from './code-cache.ts';

/** A person at a terminal gets the ordinary command, which checks its arguments before it waits for input. */
export const isHookCall = (argv: readonly string[]): boolean =>
  /^\w/.test(argv[0] ?? '') && !argv.includes('--help') && !argv.includes('-h') && !fstatSync(0).isCharacterDevice();

/** A guess at which code an event will run. A wrong one costs only time. */
function variantOf(input: Buffer): string {
  const head = input.toString('latin1', 0, 4096);
  const event = /"hook_event_name": ?"(\w{1,40})"/.exec(head)?.[1];
  const tool = /"tool_name": ?"(Bash|run_shell_command|Read|read_file|Edit|Write|apply_patch|mcp_)/.exec(head)?.[1];
  return `${event} ${tool}`;
}

/** Runs `tidegate hook` from its own bundle. */
export function startHook(argv: readonly string[]): void {
  const option = (name: string): string | undefined => (argv.includes(name) ? argv[argv.indexOf(name) + 1] : undefined);
  // Any other way of ending would let the call through in some hosts.
  process.exitCode = 2;
  process.on('uncaughtException', (cause) => {
    writeAll(2, `tidegate: ${messageOf(cause)}\n`);
    process.exit(2);
  });
  const input = readInput(1000 * (Number(option('--deadline')) || DEADLINE_SECONDS));
  const bundle = requireCached(join(__dirname, 'hook/bundle.cjs'), option('--home') ?? defaultHome(), variantOf(input));
  (bundle as typeof import('./command.ts')).hookCommand(() => input).start(argv);
}
