import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { connect, expectCovered } from '../../packs/support.ts';

const servers = process.env.PACK_SERVERS;

describe.skipIf(!servers)('with the servers that .ci/suites/packs.sh installs, a pack covers every tool', () => {
  test.each([[[]], [['--experimental']]])('sentry %j', async (flags) => {
    const script = join(servers, 'node_modules/@sentry/mcp-server/dist/index.js');
    const client = await connect(process.execPath, [script, '--access-token=unused', ...flags]);
    expectCovered('sentry', (await client.listTools()).tools);
  });

  test('playwright, with every capability on', async () => {
    const script = join(servers, 'node_modules/@playwright/mcp/cli.js');
    const client = await connect(process.execPath, [
      script,
      '--caps=config,devtools,network,pdf,storage,testing,vision',
    ]);
    const { tools } = await client.listTools();
    expect(tools.map(({ name }) => name)).toContain('browser_cookie_list');
    for (const pack of ['playwright', 'playwright-signed-in']) expectCovered(pack, tools);
  });

  test('fetch', async () => {
    const client = await connect('python3', ['-m', 'mcp_server_fetch']);
    expectCovered('fetch', (await client.listTools()).tools);
  });
});
