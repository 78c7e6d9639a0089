import { spawn } from 'node:child_process';
import { constants } from 'node:os';
import type { Duplex } from 'node:stream';
import { codedError } from '../base/errors.ts';
import { ownCode } from '../base/own-code.ts';
import { visible } from '../base/text.ts';
import { isolation, mountsFor } from './bubblewrap.ts';
import { environmentFor, toolchainsIn } from './environment.ts';
import { reserveSettings, watchProtected } from './newcomers.ts';
import { fileMapOf, type Rules } from './rules.ts';
import { sandboxProgram } from './sandbox.ts';
import { socketFilter } from './seccomp.ts';
import { survey } from './survey.ts';

/** Runs to the end on this process's terminal. Each of `inputs` is offered on a further descriptor, from 3 up. */
function run(file: string, args: readonly string[], rules: Rules, inputs: readonly Buffer[]): Promise<number> {
  const child = spawn(file, args, {
    env: environmentFor(rules, process.env),
    stdio: ['inherit', 'inherit', 'inherit', ...inputs.map(() => 'pipe' as const)],
  });
  for (const [at, input] of inputs.entries()) {
    // If the sandbox fails before it reads this, it says why and exits with an error.
    const channel = (child.stdio[3 + at] as Duplex).on('error', () => {});
    // Closed outright, because Codex's own sandbox forbids the half-close that `end` makes.
    channel.write(input, () => channel.destroy());
  }
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => child.kill(signal));
  return new Promise((resolve, reject) => {
    child.on('error', reject);
    child.on('exit', (code, signal) => resolve(code ?? 128 + (signal ? constants.signals[signal] : 0)));
  });
}

async function underBubblewrap(
  bwrap: string,
  rules: Rules,
  program: readonly string[],
  report: (line: string) => void,
): Promise<number> {
  const toolchains = toolchainsIn(rules, process.env);
  const settings = reserveSettings(rules);
  try {
    const files = fileMapOf(rules);
    const found = survey(files, [...rules.scratch, ...toolchains]);
    const setAside = watchProtected(files, found);
    const mounts = mountsFor(rules, { ...found, readOnly: [...found.readOnly, ...settings.folders] }, toolchains);
    const options = Buffer.from([...isolation(), ...mounts, '--chdir', process.cwd(), ''].join('\0'));
    const inputs = [options, socketFilter(process.arch)];
    const code = await run(bwrap, ['--args', '3', '--seccomp', '4', '--', ...program], rules, inputs);
    const moved = setAside();
    for (const path of moved) report(`a protected path appeared while the command ran; it is now ${visible(path)}`);
    return code || (moved.length > 0 ? 1 : 0);
  } finally {
    settings.release();
  }
}

/** Runs a program in the sandbox, or not at all, and gives its exit code. */
export async function confine(
  given: Rules,
  program: readonly string[],
  report: (line: string) => void,
): Promise<number> {
  const rules = { ...given, readOnly: [...given.readOnly, ...ownCode()] };
  const found = sandboxProgram(rules);
  if ('missing' in found) throw codedError('sandbox_missing', `the command did not run: ${found.missing}`);
  return underBubblewrap(found.path, rules, program, report);
}
