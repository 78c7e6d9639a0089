import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createGate } from '../../../src/gate/create.ts';
import { INITIALIZE, project } from '../../proxy/support.ts';
import { CLOCK, serveCommand } from '../../service/support.ts';
import { BIN, scratch } from '../../support/cli.ts';

const EACH = Math.ceil(Number(process.env.KILLS ?? 200) / 3);
const PATIENCE = { timeout: 120_000 + EACH * 10_000 };

/** Seeded moments, each a share of the time in which a kill may fall. */
const MOMENTS = fc
  .sample(fc.noBias(fc.integer({ min: 0, max: 999 })), { seed: 7, numRuns: EACH })
  .map((share) => share / 1000);

/** Checks that the log verifies, and gives what it says has run and which conversations are exposed. */
async function aftermath(home) {
  const gate = await createGate({ home });
  expect(await gate.audit.verify()).toMatchObject({ ok: true });
  const ran = [];
  for await (const event of gate.audit.events({ type: 'execution' })) ran.push(event);
  const exposed = (await gate.conversations()).filter((summary) => summary.exposed).map(({ id }) => id);
  await gate.close();
  expect(new Set(ran.map(({ nonce }) => nonce)).size).toBe(ran.length);
  return { ran, exposed };
}

/** Repeats `work` until the process dies under it. */
async function untilKilled(child, afterMs, work) {
  const exited = once(child, 'exit');
  const working = (async () => {
    for (let call = 0; ; call++) await work(call);
  })().catch((error) => error);
  await sleep(afterMs);
  expect(await Promise.race([working, 'still working'])).toBe('still working');
  child.kill('SIGKILL');
  await Promise.all([exited, working]);
}

test('the proxy', PATIENCE, async () => {
  const place = project({
    policy: 'tools: [{name: page, capabilities: [untrusted_input]}]',
    web: { tools: { page: {} } },
  });
  let answered = 0;
  for (const [round, moment] of MOMENTS.entries()) {
    const { child, request } = await place.raw([...place.usual, '--conversation', `round-${round}`]);
    child.stdin.on('error', () => {});
    await request('initialize', INITIALIZE);
    child.stdin.write('{"jsonrpc":"2.0","method":"notifications/initialized"}\n');
    let seen = false;
    await untilKilled(child, moment * 60, async (call) => {
      seen = (await request('tools/call', { name: 'page', arguments: { call } })).result.isError !== true;
    });
    const { ran, exposed } = await aftermath(place.home);
    expect(ran.length).toBeGreaterThanOrEqual(place.calls('web').length);
    if (seen) expect(exposed).toContain(`round-${round}`);
    answered += Number(seen);
  }
  expect(answered).toBeGreaterThan(0);
});

test('the hook', PATIENCE, async () => {
  const [home, cwd] = [scratch(), scratch()];
  const hook = async (session, event, killAfterMs) => {
    const child = spawn(process.execPath, [BIN, 'hook', 'claude-code'], {
      cwd,
      env: { ...process.env, TIDEGATE_HOME: home },
    });
    const page = { tool_name: 'WebFetch', tool_input: { url: 'https://docs.example/' }, tool_response: 'A page.' };
    child.stdin
      .on('error', () => {})
      .end(
        JSON.stringify({
          session_id: session,
          cwd,
          hook_event_name: event,
          source: 'startup',
          tool_use_id: session,
          ...page,
        }),
      );
    const timer = killAfterMs === undefined ? undefined : setTimeout(() => child.kill('SIGKILL'), killAfterMs);
    const [status] = await once(child, 'exit');
    clearTimeout(timer);
    return status === 0;
  };
  await hook('first', 'PreToolUse');
  for (let [round, kills] = [0, 0]; kills < EACH; round++) {
    for (const session of ['before', 'during']) await hook(`${session}-${round}`, 'SessionStart');
    const started = performance.now();
    expect(await hook(`before-${round}`, 'PostToolUse')).toBe(true);
    // The first half of a hook's life is Node starting.
    const afterMs = (performance.now() - started) * (0.5 + MOMENTS[round % EACH] / 2);
    const event = round % 2 ? 'PreToolUse' : 'PostToolUse';
    const finished = await hook(`during-${round}`, event, afterMs);
    const { ran, exposed } = await aftermath(home);
    expect(exposed.filter((id) => id.includes('before-'))).toHaveLength(round + 1);
    const recorded = event === 'PreToolUse' ? ran.map(({ conversation }) => conversation) : exposed;
    if (finished) expect(recorded).toContain(`claude-code:during-${round}`);
    else kills++;
  }
});

test('the service', PATIENCE, async () => {
  const home = scratch();
  let [spent, labelled, total] = [[], [], 0];
  for (const moment of [...MOMENTS, undefined]) {
    const { host, child } = await serveCommand(['--issue'], { home });
    const { ran, exposed } = await aftermath(home);
    for (const { chat, id, grant } of spent) {
      expect(ran.some((event) => event.id === id)).toBe(true);
      expect(await host.conversation(chat).redeem(CLOCK, grant)).toMatchObject({ ok: false });
    }
    for (const chat of labelled) expect(exposed.some((id) => id.endsWith(chat))).toBe(true);
    if (moment === undefined) break;
    [total, spent, labelled] = [total + spent.length, [], []];
    await untilKilled(child, moment * 150, async () => {
      const chat = await host.open();
      const { id, grant } = await chat.authorize(CLOCK);
      if ((await chat.redeem(CLOCK, grant)).ok) spent.push({ chat: chat.id, id, grant });
      await chat.expose();
      labelled.push(chat.id);
    });
  }
  expect(total).toBeGreaterThan(0);
});
