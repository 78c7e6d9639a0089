import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { parse } from 'jsonc-parser';
import { onTestFinished } from 'vitest';
import { ROOT, scratch, tidegate } from '../support/cli.ts';

export const NOTES = join(ROOT, 'test/setup/fixtures/notes.mjs');
export const FILESYSTEM = join(ROOT, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
export const MEMORY = join(ROOT, 'node_modules/@modelcontextprotocol/server-memory/dist/index.js');

export const CURSOR = '.cursor/mcp.json';
export const APPLICATIONS = process.platform === 'darwin' ? 'Library/Application Support' : '.config';
export const memory = { command: 'node', args: [MEMORY] };
export const listing = (mcpServers, key = 'mcpServers') => JSON.stringify({ [key]: mcpServers }, null, 2);
export const statuses = ({ stdout }) =>
  JSON.parse(stdout).checks.map(({ server = 'hooks', status }) => `${server} ${status}`);

/** A new user whose home folder holds `files`, working in its folder `project`. */
export function newUser(files, variables = {}) {
  const home = scratch({ 'project/README.md': '# Shop', ...files });
  const cwd = join(home, 'project');
  const env = { PATH: process.env.PATH, HOME: home, ...variables };
  const unset = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
  const read = (name) => readFileSync(join(home, name));
  return {
    home,
    cwd,
    env,
    read,
    run: (args, options = {}) =>
      tidegate(args, { cwd, env: { ...unset, TIDEGATE_HOME: undefined, ...env }, ...options }),
    servers: (name) => parse(String(read(name)).replace('\ufeff', '')).mcpServers,
    /** Starts an entry as a client does, with nothing of the shell's environment but its PATH. */
    async connect({ command, args, env: own }) {
      const client = new Client({ name: 'test', version: '1' });
      const bare = { PATH: env.PATH, HOME: home, ...own };
      await client.connect(new StdioClientTransport({ command, args, cwd, env: bare, stderr: 'ignore' }));
      onTestFinished(() => client.close());
      return async (name, input = {}) => {
        const { isError = false, content } = await client.callTool({ name, arguments: input });
        return { isError, text: content[0].text };
      };
    },
  };
}
