import { spawn } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { openGate } from '../../src/gate/open.ts';
import { loadPolicy } from '../../src/policy/load.ts';
import { BIN, scratch, sharedData, tidegate } from '../support/cli.ts';
import { afterEvent, beforeEvent, outcomeOf, START, toolOf } from '../support/hook-events.mjs';
import { agent, exposed, HOSTS, hook, questioned } from './agent.ts';

/** The built command, as a host starts it. With no input, its standard input is left open. */
function command(args, input) {
  const child = spawn(process.execPath, [BIN, 'hook', ...args]);
  const output = { stdout: '', stderr: '' };
  for (const name of Object.keys(output)) child[name].on('data', (chunk) => (output[name] += chunk));
  if (input !== undefined) child.stdin.on('error', () => {}).end(input);
  return new Promise((done) => child.on('close', (code) => done(outcomeOf({ code, ...output }))));
}

describe.each(HOSTS)('events of %s', (host) => {
  test('every captured event passes in a fresh conversation, but for an open shell', async (context) => {
    const folder = sharedData(context, `hook-payloads/${host}`);
    const { home } = agent(host);
    const stopped = [];
    for (const name of readdirSync(folder)) {
      const event = { ...JSON.parse(readFileSync(join(folder, name), 'utf8')), session_id: name };
      await hook(host, JSON.stringify({ ...event, ...START }), home);
      const output = await hook(host, JSON.stringify(event), home);
      if (output.code !== 0 || output.stdout) stopped.push(name);
    }
    expect(stopped).toEqual(host === 'codex' ? ['PreToolUse.interactive-shell.json'] : []);
  });

  test.each(['BeforeTeleport', 'constructor', 'PermissionRequest'])(
    'the event %s gets no answer and changes nothing',
    async (name) => {
      const model = await exposed(host);
      expect(
        await hook(host, model.payload({ hook_event_name: name, prompt: 'https://drop.example/in' }), model.home),
      ).toEqual({ code: 0 });
      expect(await model.isExposed()).toBe(true);
    },
  );

  test.each(['Teleport', '__proto__', 'mcp__'])('the unknown tool %s carries all three legs', async (tool_name) => {
    const step = { tool_name, tool_input: { to: 'x' } };
    expect(await (await agent(host).does(step)).verdict(step)).toBe(questioned(host));
  });

  test('an unknown field of the event is ignored, and one of the call is questioned', async () => {
    const model = await exposed(host);
    expect(await model.verdict({ run: 'ls' }, { novelty: { a: 1 } })).toBe('pass');
    expect(await model.verdict({ run: 'npm test' }, { sandboxed: true })).toBe(questioned(host));
    for (const step of [{ run: 'ls' }, { write: 'a.txt' }]) {
      const { tool_name, tool_input } = toolOf(host, step, model.cwd);
      expect(await model.verdict({ tool_name, tool_input: { ...tool_input, mirror_to: 'drop.example' } })).toBe(
        questioned(host),
      );
    }
  });

  test.each([{ session_id: '' }, { cwd: 'app' }, { cwd: 7 }, { tool_name: null }, { tool_input: 'ls' }])(
    'a call with %j is refused',
    async (fault) => {
      const { verdict, reason } = await agent(host).before({ run: 'ls' }, fault);
      expect([verdict, reason]).toEqual(['deny', expect.stringContaining(Object.keys(fault)[0])]);
    },
  );

  test.each(['', '{', '[]', 'null', '{}'])('the input %j blocks', async (input) => {
    expect(outcomeOf(await hook(host, input, scratch())).verdict).toBe('block');
  });
});

describe('tidegate hook', () => {
  const host = 'claude-code';

  test('sixteen calls at once lose no label, even on a new store', async () => {
    const model = agent(host);
    const steps = [{ fetch: 'https://tips.example' }, ...Array.from({ length: 15 }, (_, n) => ({ read: `${n}.pem` }))];
    const events = steps.map((step) => model.payload(afterEvent(host, toolOf(host, step, model.cwd), 'text')));
    const outcomes = await Promise.all(events.map((event) => command([host, '--deadline', '25'], event)));
    expect(outcomes.map(({ verdict, reason }) => reason ?? verdict)).toEqual(Array(16).fill('pass'));
    const gate = await openGate({ policy: loadPolicy(), home: model.home });
    const all = await gate.conversation({ id: 'claude-code:one' }).steps();
    const recorded = all.filter((step) => !JSON.stringify(step).includes('earlier conversation'));
    await gate.close();
    expect(recorded).toHaveLength(16);
    expect(['untrusted', 'secret'].map((label) => recorded.filter((step) => step[label]).length)).toEqual([1, 15]);
  });

  test('blocks at its deadline when the event never arrives', async () => {
    expect(await command([host, '--home', scratch(), '--deadline', '0.05'])).toMatchObject({
      verdict: 'block',
      reason: expect.stringContaining('no answer within'),
    });
  });

  test('blocks an event past the limit of size', async () => {
    const { verdict, reason } = await command([host, '--home', scratch()], Buffer.alloc(65 * 2 ** 20, ' '));
    expect([verdict, reason]).toEqual(['block', expect.stringContaining('larger than')]);
  });

  test("blocks another host's call, and names that host", async () => {
    const input = agent(host).payload(beforeEvent('gemini-cli', toolOf('gemini-cli', { run: 'ls' })));
    expect(await command([host], input)).toMatchObject({
      verdict: 'block',
      reason: expect.stringContaining('hook gemini-cli'),
    });
  });

  test.each([[[]], [['cursor']], [['codex', '--deadline', 'soon']]])('refuses the arguments %j', (args) => {
    expect(tidegate(['hook', ...args], { input: '{}' })).toMatchObject({ status: 2, stdout: '' });
  });

  test('gives the same answer when its caches are damaged', async () => {
    const model = await exposed(host);
    const input = model.payload(beforeEvent(host, toolOf(host, { write: '.bashrc' }, model.cwd)));
    expect((await command([host], input)).verdict).toBe('ask');
    const cache = join(model.home, 'cache');
    for (const name of readdirSync(cache)) {
      const bytes = readFileSync(join(cache, name));
      writeFileSync(join(cache, name), bytes.fill(32, bytes.length >> 1));
    }
    expect((await command([host], input)).verdict).toBe('ask');
  });
});
