import { timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { toNodeHandler } from '@modelcontextprotocol/node';
import {
  isInitializeRequest,
  isLegacyRequest,
  type JSONRPCMessage,
  localhostAllowedHostnames,
  validateHostHeader,
  validateOriginHeader,
} from '@modelcontextprotocol/server';
import { codedError, messageOf } from '../../base/errors.ts';
import { sha256 } from '../../base/signing.ts';
import { logRefusal, type ProxySetup } from './client-gate.ts';
import { MAX_MESSAGE_BYTES, readMessage, replyTo } from './framing.ts';
import { HttpClients } from './http-clients.ts';
import { Relay } from './relay.ts';
import { anonymous } from './upstream.ts';

export interface HttpOptions {
  readonly host: string;
  readonly port: number;
  /** Names besides this machine's own that Host and Origin may hold. */
  readonly allowedHosts: readonly string[];
  /** The bearer token that every request must carry. */
  readonly token: string | undefined;
}

const failure = (status: number, message: string, request?: JSONRPCMessage): Response => {
  const id = request && 'method' in request && 'id' in request ? request.id : null;
  return Response.json({ jsonrpc: '2.0', id, error: { code: -32000, message } }, { status });
};

const sameSecret = (a: string, b: string): boolean => timingSafeEqual(Buffer.from(sha256(a)), Buffer.from(sha256(b)));

async function route(setup: ProxySetup, clients: HttpClients, request: Request): Promise<Response> {
  const read = request.method === 'POST' ? readMessage((await request.text()).trim()) : undefined;
  if (read && !('message' in read)) {
    await logRefusal(setup, read.reason);
    return Response.json(replyTo(read), { status: 400 });
  }
  const message = read?.message;
  try {
    if (message && !(await isLegacyRequest(request, message))) {
      return await (await clients.sessionless(message)).fetch(request, message);
    }
    if (message && isInitializeRequest(message))
      return await (await clients.newSession(message)).fetch(request, message);
    const id = request.headers.get('mcp-session-id');
    if (id === null) return failure(400, 'The header Mcp-Session-Id is missing. Send initialize first.', message);
    const client = await clients.session(id);
    if (!client) return failure(404, 'Session not found', message);
    if (request.method !== 'DELETE') return await client.fetch(request, message);
    await clients.endSession(id);
    return new Response(null);
  } catch (cause) {
    setup.warn(messageOf(cause));
    return failure(503, `Tidegate: ${messageOf(cause)}`, message);
  }
}

/** Serves Streamable HTTP at /mcp until `stop`. */
export async function proxyOnHttp(setup: ProxySetup, options: HttpOptions, stop: Promise<unknown>): Promise<number> {
  // A set-up that cannot work should fail now, and not at the first client.
  await (await Relay.open(setup, anonymous())).close();

  const { host, port, allowedHosts, token } = options;
  const spelt = host.includes(':') ? `[${host}]` : host;
  const names = [...localhostAllowedHostnames(), spelt, ...allowedHosts.map((name) => name.toLowerCase())];
  const clients = new HttpClients(setup);
  const handle = toNodeHandler(
    { fetch: (request) => route(setup, clients, request) },
    { maxRequestBodySize: MAX_MESSAGE_BYTES },
  );
  const server = createServer((request, response) => {
    const refuse = (status: number, message: string): void => {
      response.writeHead(status, { 'content-type': 'application/json', connection: 'close' });
      response.end(JSON.stringify({ jsonrpc: '2.0', id: null, error: { code: -32000, message } }));
    };
    const { host: named, origin, authorization = '' } = request.headers;
    if (!validateHostHeader(named, names).ok) refuse(403, 'This Host is not allowed. See --allow-host.');
    else if (!validateOriginHeader(origin, names).ok) refuse(403, 'This Origin is not allowed. See --allow-host.');
    else if (token && !sameSecret(authorization, `Bearer ${token}`))
      refuse(401, 'The bearer token is missing or wrong.');
    else if (!/^\/mcp\/?(?:\?|$)/.test(request.url ?? '')) refuse(404, 'The MCP endpoint is /mcp.');
    else void handle(request, response);
  });
  await once(server.listen(port, host), 'listening').catch((cause) => {
    throw codedError('cannot_listen', `cannot listen on ${spelt}:${port}: ${messageOf(cause)}`);
  });
  setup.warn(`listening on http://${spelt}:${(server.address() as AddressInfo).port}/mcp`);
  await stop;
  server.close();
  await clients.close();
  server.closeAllConnections();
  return 0;
}
