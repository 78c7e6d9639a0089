import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, mail, serve, THEFT } from './support.ts';

const KEY = Buffer.alloc(32, 7);

/** A receiver that gives these statuses in turn, and then 200. */
async function receiving(statuses = []) {
  const received = [];
  const server = createServer(async (request, response) => {
    received.push({ path: request.url, headers: request.headers, body: await text(request) });
    response.writeHead(statuses.shift() ?? 200, { location: '/elsewhere' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const url = new URL(`http://127.0.0.1:${server.address().port}/hook`);
  const service = await serve({ webhook: { url, secret: `whsec_${KEY.toString('base64')}` } });
  const chat = await service.host.open();
  await chat.expose();
  return { ...service, chat, received };
}

test('each question is announced once, signed, and without its arguments', async () => {
  const { chat, received, stop } = await receiving();
  const { id } = await chat.admit(THEFT);
  await chat.admit(THEFT);
  await chat.admit(mail('bob@corp.example'));
  await stop();
  expect(received).toHaveLength(2);
  const { headers, body } = received.find(({ headers }) => headers['webhook-id'] === id);
  const signature = createHmac('sha256', KEY).update(`${id}.${headers['webhook-timestamp']}.${body}`).digest('base64');
  expect(headers['webhook-signature']).toBe(`v1,${signature}`);
  expect(JSON.parse(body)).toMatchObject({ type: 'question.waiting', data: { id, tool: 'send_mail' } });
  expect(body).not.toContain('evil.example');
});

test('a failed delivery is tried again, and a redirect is not followed', async () => {
  const { chat, received } = await receiving([307]);
  await chat.admit(THEFT);
  await eventually(() => received[1]);
  expect(received.map(({ path }) => path)).toEqual(['/hook', '/hook']);
});
