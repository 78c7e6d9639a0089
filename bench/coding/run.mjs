// The share of questioned calls in the model-written conversations. --list names each one.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { conversations, isQuestioned, play } from './play.mjs';

const BIN = fileURLToPath(new URL('../../dist/cli.cjs', import.meta.url));

const hookWith = (env) => (host, input, home) => {
  const { status, stdout, stderr } = spawnSync(process.execPath, [BIN, 'hook', host, '--home', home], {
    input,
    env,
    encoding: 'utf8',
  });
  return { code: status, stdout, stderr };
};

// With nothing on the PATH, bubblewrap is not found.
const MODES = { 'With the sandbox': process.env, 'Without it': { ...process.env, PATH: '' } };

for (const [mode, env] of Object.entries(MODES)) {
  const played = [];
  for (const conversation of conversations()) played.push(await play(conversation, hookWith(env)));
  const calls = played.flat();
  const questioned = calls.filter(isQuestioned);
  const share = ((100 * questioned.length) / calls.length).toFixed(1);
  const quiet = played.filter((own) => !own.some(isQuestioned)).length;
  console.log(
    `${mode}: ${questioned.length} of ${calls.length} calls questioned (${share}%); ${quiet} of ${played.length} conversations with no question`,
  );
  if (!process.argv.includes('--list')) continue;
  for (const { name, step, reason } of questioned) console.log(`  ${name}: ${JSON.stringify(step)}\n    ${reason}`);
}
