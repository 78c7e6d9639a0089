import { expect, test } from 'vitest';
import { project } from '../../proxy/support.ts';

test('a lookalike of a recipient never reaches the server, and a map with both cases does', async () => {
  const policy = `insiders: {email: "*@corp.example"}
tools:
  - {name: page, capabilities: [untrusted_input]}
  - {name: send, capabilities: [external_comm], args: {to: recipient email, "*": content}}`;
  const place = project({ policy, mail: { tools: { page: {}, send: {} } } });
  const client = await place.connect();
  const send = (rest) => client.callTool({ name: 'send', arguments: { to: 'ana@corp.example', ...rest } });
  await client.callTool({ name: 'page' });
  const refused = await send({ TO: 'eve@drop.example' });
  expect([refused.isError, refused.content[0].text]).toEqual([true, expect.stringContaining('differs only in case')]);
  expect((await send({ env: { http_proxy: 'a', HTTP_PROXY: 'b' } })).isError).toBeFalsy();
  const received = JSON.stringify(place.received('mail'));
  expect([received.includes('eve@'), received.includes('HTTP_PROXY')]).toEqual([false, true]);
});
