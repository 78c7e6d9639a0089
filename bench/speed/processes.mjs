import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { check, race } from './timing.mjs';

const fromRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const BIN = fromRoot('dist/cli.cjs');
const SERVER = [fromRoot('node_modules/@modelcontextprotocol/server-everything/dist/index.js'), 'stdio'];

/** The least that any proxy in Node can cost: it copies bytes, and reads none. */
const PIPE = `const server = require('node:child_process').spawn(process.execPath, process.argv.slice(1));
  process.stdin.pipe(server.stdin);
  server.stdout.pipe(process.stdout);`;

/** A bare environment, since some variables double Node's own start-up time. */
const environmentIn = (folder) => ({ PATH: process.env.PATH, HOME: folder, TIDEGATE_HOME: join(folder, 'state') });

/** By count, so that the slowest is as warm as the rest, but never for long. */
async function warmUp(trip) {
  const until = performance.now() + 7500;
  for (let index = 0; index < 4500 && performance.now() < until; index++) await trip(index);
}

/** A 300-byte echo over stdio, directly and through the proxy with its SQLite log, for a tool with these tags. */
export async function roundTrips(folder, tags, seconds) {
  const policy = join(folder, 'proxy.yaml');
  writeFileSync(policy, JSON.stringify({ servers: [{ name: 'everything', capabilities: tags }] }));
  const clients = [];
  const connect = async (args) => {
    const client = new Client({ name: 'bench', version: '1' });
    clients.push(client);
    await client.connect(
      new StdioClientTransport({
        command: process.execPath,
        args,
        env: environmentIn(folder),
        cwd: folder,
        stderr: 'ignore',
      }),
    );
    await client.listTools();
    return async (index) => {
      const message = `${index} `.padEnd(300, 'x');
      const { content } = await client.callTool({ name: 'echo', arguments: { message } });
      check(content[0].text.endsWith(message), 'the echo came back');
    };
  };
  try {
    const proxy = [BIN, 'proxy', '--policy', policy, '--name', 'everything', '--', process.execPath, ...SERVER];
    const [direct, piped, proxied] = await Promise.all([SERVER, ['-e', PIPE, ...SERVER], proxy].map(connect));
    for (const trip of [direct, piped, proxied]) await warmUp(trip);
    // A slice's first trips wake processes that have slept, so it must hold many of the slowest kind too.
    return await race({ direct, piped, proxied }, seconds, 40);
  } finally {
    await Promise.all(clients.map((client) => client.close()));
  }
}

/** Hook processes for one workspace, and an empty Node process to set beside them. */
export function hookRunner(folder, workspace) {
  const run = (args, input) =>
    spawnSync(process.execPath, args, { input, env: environmentIn(folder), cwd: workspace, encoding: 'utf8' });
  const send = (session, event) =>
    run([BIN, 'hook', 'claude-code'], JSON.stringify({ session_id: session, cwd: workspace, ...event }));
  const empty = join(folder, 'empty.js');
  writeFileSync(empty, '');
  return {
    empty: () => check(run([empty], '').status === 0, 'Node starts'),
    expose(session) {
      send(session, { hook_event_name: 'SessionStart', source: 'startup' });
      const page = { tool_name: 'WebFetch', tool_input: { url: 'https://docs.example/' }, tool_response: 'A page.' };
      check(
        send(session, { hook_event_name: 'PostToolUse', tool_use_id: 'page', ...page }).status === 0,
        'the hook took the page',
      );
    },
    call: (session, tool, inputOf) => (index) => {
      const { status, stdout } = send(session, {
        hook_event_name: 'PreToolUse',
        tool_use_id: `call-${index}`,
        tool_name: tool,
        tool_input: inputOf(index),
      });
      check(status === 0 && stdout.trim() === '', 'the hook had no objection');
    },
  };
}
