import { spawn } from 'node:child_process';
import type { Readable } from 'node:stream';
import { diskAt } from '../../gate/disk.ts';
import type { Gate } from '../../gate/gate.ts';
import { analyse } from '../../shell/analyse.ts';
import { type Sandbox, sandboxFor } from '../sandbox/sandbox.ts';
import { type Bench, guarded, MAX_BYTES, textArgument } from './guarded.ts';

const GRACE_MS = 2000;

export interface CommandResult {
  /** Null if it was stopped, by the time limit or a signal. */
  readonly exitCode: number | null;
  readonly stdout: string;
  readonly stderr: string;
  readonly sandboxed: boolean;
}

function collect(stream: Readable): () => string {
  const chunks: Buffer[] = [];
  let size = 0;
  stream.on('data', (chunk: Buffer) => {
    if (size < MAX_BYTES) chunks.push(chunk);
    size += chunk.length;
  });
  return () =>
    `${Buffer.concat(chunks).subarray(0, MAX_BYTES)}${size > MAX_BYTES ? `\n[cut at ${MAX_BYTES} bytes]` : ''}`;
}

function run({ cwd, timeoutMs }: Bench, command: string, sandbox: Sandbox | undefined): Promise<CommandResult> {
  const bash = ['bash', '-c', '--', command];
  const [program = '', ...args] = sandbox?.argv(bash) ?? bash;
  const child = spawn(program, args, { cwd, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const [stdout, stderr] = [collect(child.stdout), collect(child.stderr)];
  let isLate = false;
  const stop = (signal: NodeJS.Signals): void => {
    isLate = true;
    try {
      if (child.pid) process.kill(-child.pid, signal);
    } catch {
      // Its whole group has ended already.
    }
    if (signal === 'SIGKILL') for (const stream of [child.stdout, child.stderr]) stream.destroy();
  };
  // The sandbox gets a moment to tidy up.
  const timers = [setTimeout(stop, timeoutMs, 'SIGTERM'), setTimeout(stop, timeoutMs + GRACE_MS, 'SIGKILL')];
  return new Promise<CommandResult>((resolve, reject) => {
    child.on('error', reject);
    child.on('close', (code) => {
      const note = isLate ? `\n[stopped after ${timeoutMs} ms]` : '';
      resolve({
        exitCode: isLate ? null : code,
        stdout: stdout(),
        stderr: stderr() + note,
        sandboxed: Boolean(sandbox),
      });
    });
  }).finally(() => timers.map(clearTimeout));
}

/** Project code runs confined whenever it can. Otherwise the gate judges it as running with the user's full rights. */
export async function runCommand(gate: Gate, bench: Bench, args: unknown): Promise<CommandResult> {
  const { runs, contacts, unknown } = analyse(textArgument(args, 'command'), diskAt(bench.cwd));
  const call = { tool: 'shell_run', args, cwd: bench.cwd };
  const isLocal = contacts.length + unknown.length === 0;
  const wanted =
    isLocal && (runs.length > 0 || (await bench.conversation.preview(call)).reasons.includes('effects_unknown'));
  const found = wanted ? sandboxFor({ policy: gate.policy, home: gate.home, cwd: bench.cwd }) : undefined;
  if (found && 'missing' in found) gate.warn(`project code runs outside a sandbox, since ${found.missing}`);
  const sandbox = found && 'argv' in found ? found : undefined;
  return guarded(bench, { ...call, sandboxed: Boolean(sandbox) }, (judged) =>
    run(bench, textArgument(judged, 'command'), sandbox),
  );
}
