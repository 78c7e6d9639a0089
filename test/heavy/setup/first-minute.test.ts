import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { FILESYSTEM, MEMORY, newUser } from '../../setup/user.ts';

const { PLAYWRIGHT_MCP, BROWSER } = process.env;

test('one command protects the filesystem, memory and Playwright servers', async (context) => {
  context.skip(!PLAYWRIGHT_MCP, 'needs the Playwright server: run .ci/suites/setup.sh');
  const visits = [];
  const site = createServer((request, response) => response.end(`Visit ${visits.push(request.url)}`));
  await once(site.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => site.close().closeAllConnections());

  const browser = [PLAYWRIGHT_MCP, '--headless', '--isolated', '--no-sandbox', '--executable-path', BROWSER];
  const mcpServers = {
    files: { command: 'node', args: [FILESYSTEM, '.'] },
    memory: { command: 'node', args: [MEMORY] },
    browser: { command: 'node', args: browser },
  };
  const user = newUser({ '.cursor/mcp.json': JSON.stringify({ mcpServers }) });
  const check = () => user.run(['check', '../.cursor/mcp.json']).status;
  expect([check(), user.run(['init', '--yes']).status, check(), user.run(['doctor']).status]).toEqual([1, 0, 0, 0]);

  const servers = user.servers('.cursor/mcp.json');
  const [files, web] = await Promise.all([user.connect(servers.files), user.connect(servers.browser)]);
  const results = [
    await web('browser_navigate', { url: `http://127.0.0.1:${site.address().port}/docs` }),
    await files('read_text_file', { path: join(user.cwd, 'README.md') }),
    await files('write_file', { path: join(user.cwd, 'summary.md'), content: 'Done' }),
    await web('browser_evaluate', { function: '() => fetch("/leak?Shop")' }),
  ];
  expect(results.map(({ isError }) => isError)).toEqual([false, false, false, true]);
  expect(results[3].text).toContain('Tidegate stopped this call');
  expect(visits.filter((url) => url !== '/favicon.ico')).toEqual(['/docs']);
});
