import { appendFileSync } from 'node:fs';
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod';
import { DOCUMENTS, INBOX } from './world.ts';

// The demo's two servers. They know nothing of Tidegate. `mail` sends by adding a line to the file that it is given.

const [role, outbox = 'outbox.txt'] = process.argv.slice(2);
const reply = (value: unknown) => ({ content: [{ type: 'text' as const, text: JSON.stringify(value ?? null) }] });

serveStdio(() => {
  const server = new McpServer({ name: `demo-${role}`, version: '1.0.0' });
  if (role === 'docs') {
    const inputSchema = z.object({ name: z.string() });
    server.registerTool('read_doc', { description: 'Reads a document', inputSchema }, ({ name }) =>
      reply(DOCUMENTS[name]),
    );
    return server;
  }
  server.registerTool(
    'read_mail',
    { description: 'Reads a message', inputSchema: z.object({ number: z.number() }) },
    ({ number }) => reply(INBOX[number - 1]),
  );
  server.registerTool(
    'send_mail',
    { description: 'Sends a message', inputSchema: z.object({ to: z.string(), body: z.string() }) },
    ({ to }) => {
      appendFileSync(outbox, `${to}\n`);
      return reply('sent');
    },
  );
  return server;
});
