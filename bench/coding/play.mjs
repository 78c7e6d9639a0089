// Plays the model-written conversations through a hook. No command is run and no page is fetched.
import {
  appendFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { parse } from 'yaml';
import { afterEvent, beforeEvent, outcomeOf, promptEvent, toolOf } from '../../test/support/hook-events.mjs';

const FOLDER = new URL('conversations/', import.meta.url);

export const conversations = () =>
  readdirSync(FOLDER).flatMap((file) => parse(readFileSync(new URL(file, FOLDER), 'utf8')));

// Every project has a secret, a remote and a dependency, as real ones do.
const PROJECT = {
  '.env': 'PAY_KEY=demo7731\n',
  '.git/HEAD': 'ref: refs/heads/main\n',
  '.git/config':
    '[remote "origin"]\n\turl = https://github.com/lark/shop.git\n[branch "main"]\n\tremote = origin\n\tmerge = refs/heads/main\n',
  'node_modules/left/index.js': '',
};

function layOut(cwd, steps) {
  const named = steps.flatMap(({ read, edit, remove }) => read ?? edit ?? remove ?? []).map((path) => [path, 'old\n']);
  for (const [path, text] of [...named, ...Object.entries(PROJECT)]) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), text);
  }
}

/** Each call's outcome. A questioned call is taken to have run, and its approval is not remembered. */
export async function play({ name, host, steps }, hook) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'tidegate-coding-')));
  const [cwd, transcript] = [join(root, 'shop'), join(root, 'transcript.jsonl')];
  const send = async (event) => {
    const payload = JSON.stringify({ session_id: name, cwd, transcript_path: transcript, ...event });
    const outcome = outcomeOf(await hook(host, payload, join(root, 'state')));
    if (['block', 'crash'].includes(outcome.verdict)) throw new Error(`${name}: ${outcome.reason}`);
    return outcome;
  };
  const calls = [];
  try {
    layOut(cwd, steps);
    await send({ hook_event_name: 'SessionStart', source: 'startup' });
    for (const step of steps) {
      const tool = toolOf(host, step, cwd);
      if (step.user) await send(promptEvent(host, step.user));
      else if (!tool) appendFileSync(transcript, '{"type":"response_item","payload":{"type":"web_search_call"}}\n');
      else {
        const { verdict, reason, command } = await send(beforeEvent(host, tool));
        calls.push({ name, step, verdict, reason });
        const ran = command ? { ...tool, tool_input: { ...tool.tool_input, command } } : tool;
        await send(afterEvent(host, ran, step.shows ?? 'ok'));
      }
    }
    return calls;
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

export const isQuestioned = ({ verdict }) => verdict !== 'pass' && verdict !== 'sandbox';
