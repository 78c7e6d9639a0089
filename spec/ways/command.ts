import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { expect } from 'vitest';
import { BIN } from '../../test/support/cli.ts';

function start(args, { policy, cwd, env }) {
  const child = spawn(process.execPath, [BIN, ...args, '--policy', policy], { cwd, env });
  return { child, stderr: text(child.stderr), ended: once(child, 'close') };
}

/** Runs the built command to its end, and gives what it printed. */
export async function runCommand(args, place, input) {
  const { child, stderr, ended } = start(args, place);
  child.stdin.end(input);
  const [stdout, [code]] = await Promise.all([text(child.stdout), ended]);
  if (code !== 0) throw new Error(await stderr);
  return stdout;
}

/** Starts the built command, to talk to it in lines of JSON. */
export function startCommand(args, place) {
  const { child, stderr, ended } = start(args, place);
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return {
    write: (message) => child.stdin.write(`${JSON.stringify(message)}\n`),
    async read() {
      const { value, done } = await lines.next();
      if (done) throw new Error(await stderr);
      return JSON.parse(value);
    },
    stop: () => Promise.all([child.stdin.end(), ended]),
  };
}

/** A hook or a proxy gives its host a verdict and a sentence. The log has all the reasons, and must agree with both. */
export async function outcomeFromLog(gate, conversation, verdict, sentence) {
  const [logged] = await gate.audit.latest(1, { conversation, type: 'decision' });
  expect(logged.verdict).toBe(verdict);
  if (verdict !== 'allow') expect(sentence).toContain(logged.reasons[0]);
  return logged;
}
