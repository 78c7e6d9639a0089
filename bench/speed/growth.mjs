import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { guardedCall } from './decisions.mjs';
import { hookRunner } from './processes.mjs';
import { check, median, race, timeEach } from './timing.mjs';

const LATE = 10_000;

/** Calls 10 to 29 of new conversations, beside calls of one that has made 10,000, half of them reads that add to its state. */
export async function lateCalls(inner) {
  const { open } = await guardedCall(inner);
  const step =
    ({ send, tools }) =>
    (index) =>
      index % 2 ? send(index) : tools.read_inbox(`From a${index}@out.example: https://a.example/${index}`);
  const old = step(await open());
  await timeEach(old, LATE);
  const [early, late] = [[], []];
  for (let round = 0; round < 100; round++) {
    const young = step(await open());
    await timeEach(young, 9);
    early.push(await timeEach(young, 20, 9));
    late.push(await timeEach(old, 20, LATE + 20 * round));
  }
  return { early: median(early), late: median(late) };
}

/** The long conversation is made through the library, in the store that the hook then opens. */
export async function hookCalls({ createGate }, folder, seconds) {
  const workspace = join(folder, 'project');
  mkdirSync(workspace);
  const hook = hookRunner(folder, workspace);
  for (const session of ['young', 'old']) hook.expose(session);
  const page = { name: 'page', capabilities: ['untrusted_input'] };
  const gate = await createGate({ policy: { tools: [page] }, home: join(folder, 'state') });
  const old = gate.conversation({ id: 'claude-code:old' });
  for (let done = 0; done < LATE; done += 100) {
    await Promise.all(
      Array.from({ length: 100 }, (_, at) => old.execute({ tool: 'page' }, () => `https://a.example/${done + at}`)),
    );
  }
  await gate.close();
  const edit = (index) => ({ file_path: join(workspace, `src/file${index}.ts`), content: 'export {};' });
  const shell = (index) => ({ command: `grep -n TODO src/file${index}.ts | head -5 && git status` });
  const steps = {
    node: hook.empty,
    edit: hook.call('young', 'Write', edit),
    shell: hook.call('young', 'Bash', shell),
    late: hook.call('old', 'Write', edit),
  };
  return race(steps, seconds);
}

function heapKept(before) {
  globalThis.gc();
  return process.memoryUsage().heapUsed - before;
}

/** Time and retained memory of a job at ten times its usual size, over the same at the usual size. */
async function tenfold(usual, prepare) {
  // Were an earlier round's result freed during a later one, that would count as negative memory.
  const alive = [];
  const measure = async (size) => {
    const [times, kept] = [[], []];
    for (let round = 0; round < 5; round++) {
      const job = await prepare(size);
      const before = heapKept(0);
      const started = performance.now();
      const held = await job();
      times.push(performance.now() - started);
      kept.push(heapKept(before));
      alive.push(job, held);
      check(held !== undefined, 'the job gave a result');
    }
    return { time: median(times), memory: median(kept) };
  };
  await measure(usual);
  const [small, large] = [await measure(usual), await measure(usual * 10)];
  return { time: large.time / small.time, memory: large.memory / small.memory };
}

export async function scaling(inner, folder) {
  const upTo = (count, make) => Array.from({ length: count }, (_, index) => make(index));
  const shape = { id: { id: 'id:mail' }, name: 'subject', authors: { from: 'email' }, readers: { to: 'email' } };
  const result = await tenfold(100, async (size) => {
    const gate = await inner.createGate({
      policy: { tools: [{ name: 'inbox', capabilities: ['private_data', 'untrusted_input'], result: shape }] },
    });
    const mail = (id) => ({
      id,
      subject: `Subject ${id}`,
      from: `a${id}@out.example`,
      to: 'me@corp.example',
      body: `${'word '.repeat(200)}https://a.example/${id}`,
    });
    const value = JSON.stringify(upTo(size, mail));
    return () =>
      gate
        .conversation()
        .observe({ tool: 'inbox' }, { value })
        .then(() => gate);
  });
  const policy = await tenfold(100, (size) => {
    const file = join(folder, 'large.yaml');
    writeFileSync(
      file,
      `tools:\n${upTo(size, (index) => `  - {name: tool_${index}, capabilities: [external_comm], args: {to: recipient email}}\n`).join('')}`,
    );
    return async () => {
      const gate = await inner.createGate({ policy: file });
      await gate.conversation().preview({ tool: 'tool_0' });
      return gate;
    };
  });
  let logs = 0;
  const log = await tenfold(2000, async (size) => {
    const gate = await inner.createGate({
      policy: { tools: [{ name: 'clock', capabilities: [] }] },
      home: join(folder, `log-${logs++}`),
    });
    const chat = gate.conversation();
    await Promise.all(upTo(size / 2, () => chat.admit({ tool: 'clock' })));
    return async () => {
      check((await gate.audit.verify()).ok, 'the log verifies');
      return gate.close().then(() => gate);
    };
  });
  return { result, policy, log };
}
