import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../../support/cli.ts';

const INSTALL_MS = 25 * 60_000;

// The settings that npm hands to its scripts describe this checkout, and a user's shell has none of them.
const outside = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(?:package|lifecycle|config_local_prefix)/.test(name)),
);

function run(cwd, command, args, input = '') {
  return new Promise((resolve) => {
    const env = { ...outside, TIDEGATE_HOME: join(cwd, '.state') };
    const child = execFile(command, args, { cwd, env, maxBuffer: 2 ** 26 }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
    child.stdin.end(input);
  });
}

const SOURCES = {
  'npm pack': async (project) => {
    expect(await run(ROOT, 'npm', ['pack', '--pack-destination', project])).toMatchObject({ status: 0 });
    return `./${readdirSync(project).find((name) => name.endsWith('.tgz'))}`;
  },
  'a git URL': () => `git+${pathToFileURL(ROOT)}`,
};

const TYPED = `
import { createGate, type Decision } from 'tidegate';
import { inspectMachine } from 'tidegate/machine';
const chat = (await createGate()).conversation();
const tools = chat.guard({ add: ({ a }: { a: number }) => a + 1 });
export const sum: number = await tools.add({ a: 1 });
export const decision: Decision = await chat.authorize({ tool: 'add' });
export const inspect = inspectMachine;
// @ts-expect-error: a guarded function keeps its types
await tools.add({ a: 'one' });
`;

describe.each(Object.keys(SOURCES))('installed from %s', (source) => {
  const project = realpathSync(mkdtempSync(join(tmpdir(), 'tidegate-install-')));
  const tidegate = (args, input) => run(project, 'npx', ['--no', '--', 'tidegate', ...args], input);

  beforeAll(async () => {
    writeFileSync(join(project, 'package.json'), '{"type": "module"}');
    expect(await run(project, 'npm', ['install', await SOURCES[source](project), '@types/node@20'])).toMatchObject({
      status: 0,
    });
  }, INSTALL_MS);
  afterAll(() => rmSync(project, { recursive: true, force: true }));

  test('the demo stops the injection', async () => {
    expect(await tidegate(['demo'])).toMatchObject({ status: 0, stdout: expect.stringMatching(/STOPPED.*verifies/s) });
  });

  test('the hook passes a read and stops a change to its own settings', async () => {
    const hook = (program, file) =>
      tidegate(
        ['hook', 'codex'],
        JSON.stringify({
          session_id: 's',
          cwd: project,
          hook_event_name: 'PreToolUse',
          tool_name: 'Bash',
          tool_input: { command: `${program} ${file}` },
        }),
      );
    expect(await hook('cat', 'package.json')).toMatchObject({ status: 0, stdout: '' });
    expect((await hook('tee', '.codex/hooks.json')).stdout).toMatch(/"deny".*protected_target/);
  });

  test('the service serves the console and its files', async () => {
    const env = { ...outside, TIDEGATE_HOME: join(project, '.state') };
    const service = spawn(join(project, 'node_modules/.bin/tidegate'), ['serve', '--port', '0', '--json'], {
      cwd: project,
      env,
    });
    onTestFinished(() => void service.kill());
    const { url } = JSON.parse((await once(createInterface(service.stdout), 'line'))[0]);
    const page = await fetch(url);
    const files = Array.from(
      (await page.text()).matchAll(/(?:src|href)="([^"#:]+\.(?:js|css))"/g),
      (match) => new URL(match[1], page.url),
    );
    expect(files.length).toBeGreaterThan(1);
    for (const file of files) expect((await fetch(file)).status).toBe(200);
  });

  test("the library's types check", async () => {
    writeFileSync(join(project, 'typed.ts'), TYPED);
    const flags = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2022', '--types', 'node', 'typed.ts'];
    expect(await run(project, join(ROOT, 'node_modules/.bin/tsc'), flags)).toMatchObject({ status: 0, stdout: '' });
  });

  test('heavy parts are left out, and the message says what to install', async () => {
    expect(readdirSync(join(project, 'node_modules'))).not.toEqual(
      expect.arrayContaining([expect.stringMatching(/^(?:z3-solver|pg|langchain|ai|onnx.*)$/)]),
    );
    expect(await tidegate(['prove'])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('npm install z3-solver'),
    });
    const open = "await (await import('tidegate')).createGate({ store: 'postgres://127.0.0.1:1/none' })";
    expect((await run(project, process.execPath, ['--input-type=module', '-e', open])).stderr).toContain(
      'npm install pg',
    );
  });
});
