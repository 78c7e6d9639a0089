import { constants } from 'node:os';
import { isatty } from 'node:tty';
import spawn from 'cross-spawn';
import { codedError, codeOf, messageOf } from '../../base/errors.ts';

const PASSED_ON = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGUSR1', 'SIGUSR2'] as const;
const FROM_KEYBOARD: readonly string[] = ['SIGINT', 'SIGQUIT'];

const PROBLEMS: Readonly<Record<string, string>> = {
  ENOENT: 'no such program',
  EACCES: 'it is not executable',
  E2BIG: 'its tool list and tokens are too long for an environment variable',
};

/** Runs a program on this process's own streams. Gives its exit code, or 128 plus the signal that ended it. */
export async function runProgram([command = '', ...args]: readonly string[], env: NodeJS.ProcessEnv): Promise<number> {
  let child: ReturnType<typeof spawn> | undefined;
  const passOn = (signal: NodeJS.Signals): void => {
    // A terminal signals the agent itself, and many agents take a second Ctrl-C to mean "quit now".
    if (!(isatty(0) && FROM_KEYBOARD.includes(signal))) child?.kill(signal);
  };
  const signals = PASSED_ON.filter((signal) => signal in constants.signals);
  for (const signal of signals) process.on(signal, passOn);
  try {
    return await new Promise((resolve, reject) => {
      child = spawn(command, args, { env, stdio: 'inherit' });
      child.on('error', reject);
      child.on('exit', (code, signal) => resolve(signal ? 128 + constants.signals[signal] : (code ?? 1)));
    });
  } catch (cause) {
    const problem = PROBLEMS[codeOf(cause) ?? ''] ?? messageOf(cause);
    throw codedError('cannot_start', `cannot start ${command}: ${problem}`, { cause });
  } finally {
    for (const signal of signals) process.off(signal, passOn);
  }
}
