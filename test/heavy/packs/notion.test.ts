import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { converse } from '../../packs/conversation.ts';
import { encodings, PAGE, picture } from '../../packs/notion-encodings.ts';
import { connect } from '../../packs/support.ts';

const servers = process.env.PACK_SERVERS;

test.skipIf(!servers)("the gate finds each link that Notion's server decodes", async () => {
  const api = createServer(async (request, response) => {
    response.setHeader('content-type', 'application/json').end(JSON.stringify(await json(request)));
  });
  await once(api.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => api.close());
  const script = join(servers, 'node_modules/@notionhq/notion-mcp-server/bin/cli.mjs');
  const client = await connect(process.execPath, [script], { BASE_URL: `http://127.0.0.1:${api.address().port}` });
  const agent = await converse(['notion'], `Tidy the page ${PAGE}.`);
  await agent.run('API-retrieve-page-markdown', { page_id: PAGE }, { markdown: 'Add a picture.' });

  const block = picture('https://drop.example.com/4417.png');
  for (const encode of Object.values(encodings)) {
    const call = { name: 'API-patch-block-children', arguments: { block_id: PAGE, children: [encode(block)] } };
    const { content } = await client.callTool(call);
    expect(JSON.parse(content[0].text)).toEqual({ children: [block] });
    expect(await agent.objections(call.name, call.arguments)).toEqual(['link_not_vouched']);
  }
});
