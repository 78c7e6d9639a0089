// What one hook call costs beside an empty Node process. The two take turns, so that both meet the same load.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterEvent, beforeEvent, outcomeOf, promptEvent, START, toolOf } from '../../test/support/hook-events.mjs';

const BIN = fileURLToPath(new URL('../../dist/cli.cjs', import.meta.url));
const ROUNDS = Number(process.argv[2] ?? 40);
const HOST = 'claude-code';

const root = mkdtempSync(join(tmpdir(), 'tidegate-start-up-'));
const cwd = join(root, 'shop');
mkdirSync(cwd);
// A bare environment is the harder case: NODE_EXTRA_CA_CERTS alone would double the empty process.
const env = { PATH: process.env.PATH, HOME: join(root, 'home'), TIDEGATE_HOME: join(root, 'state') };

function timed(args, input) {
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { input, env, encoding: 'utf8' });
  return { ms: performance.now() - start, ...outcomeOf({ code: status, stdout, stderr }) };
}

const hook = (event) => timed([BIN, 'hook', HOST], JSON.stringify({ session_id: 'bench', cwd, ...event }));
const before = (step) => beforeEvent(HOST, toolOf(HOST, step, cwd));
const after = (step) => afterEvent(HOST, toolOf(HOST, step, cwd), 'ok');
const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];

const EVENTS = {
  'a prompt': promptEvent(HOST, 'Fix the build'),
  'before a file read': before({ read: 'a.ts' }),
  'after a file read': after({ read: 'a.ts' }),
  'before a shell command': before({ run: 'git status && grep -rn TODO src | head' }),
  'before a sandboxed command': before({ run: 'npm test' }),
};

try {
  hook(START);
  hook(after({ fetch: 'https://docs.example/guide' }));
  for (const [name, event] of Object.entries(EVENTS)) {
    const rounds = Array.from({ length: ROUNDS }, () => [timed(['-e', '0'], '').ms, hook(event)]);
    const [empty, own] = [median(rounds.map(([ms]) => ms)), median(rounds.map(([, { ms }]) => ms))];
    const { verdict } = rounds.at(-1)[1];
    console.log(
      `${name} (${verdict}): ${own.toFixed(0)} ms, empty ${empty.toFixed(0)} ms, ${(own / empty).toFixed(2)} times`,
    );
  }
} finally {
  rmSync(root, { recursive: true, force: true });
}
