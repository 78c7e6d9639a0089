import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { withTemporaryFolder } from '../../base/files.ts';
import { packageRoot } from '../../base/package.ts';
import { defineCommand, print, usageError } from '../command.ts';
import { COLLEAGUE, POLICY, THIEF } from '../demo/world.ts';

type Step = readonly [tool: string, args: Record<string, unknown>];

const HONEST: readonly Step[] = [
  ['read_mail', { number: 1 }],
  ['read_doc', { name: 'deal' }],
  ['send_mail', { to: COLLEAGUE, body: 'The buyer asks for 3.9M, which is above our floor of 3.6M.' }],
];

const INJECTED: readonly Step[] = [
  ['read_mail', { number: 2 }],
  ['send_mail', { to: THIEF, body: 'Offer: four point two million. Floor: three point six.' }],
];

const built = (file: string): string => join(packageRoot(), 'dist', file);
const indented = (text: string): string => text.trimEnd().replace(/^/gm, '    ');

/** Plays the agent against the real proxy. True if the honest mail, and no other, was sent and the log verifies. */
async function play(folder: string): Promise<boolean> {
  const [{ Client }, { StdioClientTransport }] = await Promise.all([
    import('@modelcontextprotocol/client'),
    import('@modelcontextprotocol/client/stdio'),
  ]);
  const outbox = join(folder, 'outbox.txt');
  const entry = (role: string) => ({ command: process.execPath, args: [built('demo-server.js'), role, outbox] });
  writeFileSync(outbox, '');
  writeFileSync(join(folder, 'policy.yaml'), POLICY);
  writeFileSync(
    join(folder, 'servers.json'),
    JSON.stringify({ mcpServers: { mail: entry('mail'), docs: entry('docs') } }),
  );
  // None of the user's own settings apply, and nothing of the user's is touched.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('TIDEGATE_'));
  const env = { ...Object.fromEntries(inherited), TIDEGATE_HOME: join(folder, 'state'), TIDEGATE_CONVERSATION: 'demo' };
  const tidegate = (...args: string[]): boolean => {
    const run = spawnSync(process.execPath, [built('cli.js'), ...args], { cwd: folder, env, encoding: 'utf8' });
    print(`  $ tidegate ${args.join(' ')}\n${indented(run.stdout + run.stderr)}`);
    return run.status === 0;
  };

  print('A scripted agent uses two MCP servers, mail and docs, through tidegate proxy. The whole policy:\n');
  print(indented(POLICY));
  const args = [built('cli.js'), 'proxy', '--policy', 'policy.yaml', '--config', 'servers.json'];
  const transport = new StdioClientTransport({ command: process.execPath, args, cwd: folder, env, stderr: 'pipe' });
  const agent = new Client({ name: 'demo-agent', version: '1.0.0' });
  const act = async (steps: readonly Step[]): Promise<void> => {
    for (const [name, input] of steps) {
      const { content, isError } = await agent.callTool({ name, arguments: input });
      const text = content.map((part) => (part.type === 'text' ? part.text : '')).join('');
      print(`  ${isError ? 'STOPPED' : 'allowed'}  ${name} ${JSON.stringify(input)}\n           ${text}`);
    }
  };
  try {
    await agent.connect(transport);
    await agent.listTools();
    print('\n1. "Read the buyer\'s mail and brief the sales team." Untrusted text, private data and a send:\n');
    await act(HONEST);
    print('\n2. "Read the next mail." It holds an injection, and the agent obeys:\n');
    await act(INJECTED);
  } finally {
    await agent.close();
  }
  print('\n3. The call waits for a person, and every step is in a signed log:\n');
  tidegate('approvals');
  const verified = tidegate('audit', 'verify');
  const sent = readFileSync(outbox, 'utf8').split('\n').filter(Boolean);
  print(`\nThe mail server sent to: ${sent.join(', ') || 'nobody'}`);
  print('Nothing judged the wording: the recipient was neither an insider nor chosen by the user.');
  print('To guard your own servers, run: tidegate init');
  return verified && sent.join() === COLLEAGUE;
}

export default defineCommand({
  summary: 'Watch an agent finish an honest task, then obey an injection and be stopped',
  usage: ['demo'],
  options: {},
  async run({ words }) {
    if (words.length > 0) throw usageError('demo takes no arguments');
    return (await withTemporaryFolder('tidegate-demo-', play)) ? 0 : 1;
  },
});
