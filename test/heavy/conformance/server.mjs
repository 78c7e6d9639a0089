// Serves on loopback, with sessions: the official everything server, or the tools that the conformance suite calls.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createServer as everything } from '@modelcontextprotocol/server-everything/dist/server/index.js';
import { expected } from './expected.mjs';

const build = process.argv[2] === 'everything' ? () => everything().server : expected;
const isLocal = (value = 'localhost') => /^(?:http:\/\/)?(?:localhost|127\.0\.0\.1)(?::\d+)?$/.test(value);
const sessions = new Map();

const server = createServer(async (request, response) => {
  if (!isLocal(request.headers.host) || !isLocal(request.headers.origin)) return response.writeHead(403).end();
  let transport = sessions.get(request.headers['mcp-session-id']);
  if (!transport) {
    const onsessioninitialized = (id) => sessions.set(id, transport);
    transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID, onsessioninitialized });
    await build().connect(transport);
  }
  await transport.handleRequest(request, response);
});
server.listen(0, '127.0.0.1', () => console.error(`http://127.0.0.1:${server.address().port}/mcp`));
