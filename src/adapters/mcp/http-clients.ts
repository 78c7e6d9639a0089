import { randomUUID } from 'node:crypto';
import { createMcpHandler, type JSONRPCMessage, type McpHttpHandler } from '@modelcontextprotocol/server';
import { codedError } from '../../base/errors.ts';
import { canonicalJson, type Json } from '../../base/json.ts';
import type { ProxySetup } from './client-gate.ts';
import type { ClientInfo } from './connect.ts';
import { clientInfoIn, frontFor, subscribeFor } from './front.ts';
import { HttpSession } from './http-session.ts';
import type { Message } from './messages.ts';
import { Relay } from './relay.ts';
import { Rounds } from './rounds.ts';

/** Each has its own connection to every server, so each may cost a process for every server. */
export const MOST_CLIENTS = 16;

interface HttpClient {
  busy(): boolean;
  fetch(request: Request, message?: JSONRPCMessage): Promise<Response>;
  close(): Promise<void>;
}

function announce({ notify }: McpHttpHandler, { method, params }: Message): void {
  if (method === 'notifications/tools/list_changed') notify.toolsChanged();
  if (method === 'notifications/prompts/list_changed') notify.promptsChanged();
  if (method === 'notifications/resources/list_changed') notify.resourcesChanged();
  if (method === 'notifications/resources/updated') notify.resourceUpdated(String(params?.uri));
}

function withSession(relay: Relay, id: string): Promise<HttpClient> {
  const session = new HttpSession(id);
  const client: HttpClient = {
    busy: () => session.busy,
    fetch: (request, message) => session.fetch(request, message),
    close: () => session.close().then(() => relay.close()),
  };
  return frontFor(relay)
    .connect(session)
    .then(() => client);
}

function withoutSession(relay: Relay): HttpClient {
  const rounds = new Rounds();
  const handler = createMcpHandler(() => frontFor(relay, rounds), { legacy: 'reject' });
  relay.attach({ notify: async (notice) => announce(handler, notice) });
  return {
    busy: () => relay.busy,
    async fetch(request, message) {
      if (message) await subscribeFor(relay, message);
      return handler.fetch(request, { parsedBody: message });
    },
    close: () => handler.close().then(() => relay.close()),
  };
}

/** The clients of an HTTP proxy. They differ in their connections only: all are in the same conversation. */
export class HttpClients {
  readonly #setup: ProxySetup;
  /** The least recently used comes first. */
  readonly #clients = new Map<string, { readonly opening: Promise<HttpClient>; ready?: HttpClient }>();

  constructor(setup: ProxySetup) {
    this.#setup = setup;
  }

  /** The client of a session, in the old revisions. */
  session(id: string): Promise<HttpClient> | undefined {
    return this.#use(`session ${id}`);
  }

  endSession(id: string): Promise<void> {
    return this.#drop(`session ${id}`);
  }

  newSession(initialize: JSONRPCMessage): Promise<HttpClient> {
    const id = randomUUID();
    return this.#open(`session ${id}`, clientInfoIn(initialize), (relay) => withSession(relay, id));
  }

  /** The new revision has no sessions, so clients that can do the same things share their servers. */
  sessionless(message: JSONRPCMessage): Promise<HttpClient> {
    const clientInfo = { ...clientInfoIn(message), modern: true };
    const { roots, sampling, elicitation } = clientInfo.capabilities;
    const key = canonicalJson({ roots, sampling, elicitation } as Json);
    return this.#use(key) ?? this.#open(key, clientInfo, withoutSession);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#clients.keys()].map((key) => this.#drop(key)));
  }

  #use(key: string): Promise<HttpClient> | undefined {
    const client = this.#clients.get(key);
    if (client && this.#clients.delete(key)) this.#clients.set(key, client);
    return client?.opening;
  }

  async #open(key: string, clientInfo: ClientInfo, serve: (relay: Relay) => HttpClient | Promise<HttpClient>) {
    if (this.#clients.size >= MOST_CLIENTS) {
      const idle = [...this.#clients].find(([, { ready }]) => ready && !ready.busy());
      if (!idle) throw codedError('too_many_clients', `${MOST_CLIENTS} clients are at work already`);
      void this.#drop(idle[0]);
    }
    const opening = Relay.open(this.#setup, clientInfo, { shared: clientInfo.modern }).then((relay) => {
      // The calls that were running get their errors first.
      relay.onlost = () => void setTimeout(() => this.#drop(key), 50);
      return serve(relay);
    });
    const client: { opening: Promise<HttpClient>; ready?: HttpClient } = { opening };
    this.#clients.set(key, client);
    try {
      client.ready = await opening;
      return client.ready;
    } catch (cause) {
      this.#clients.delete(key);
      throw cause;
    }
  }

  async #drop(key: string): Promise<void> {
    const opening = this.#clients.get(key)?.opening;
    this.#clients.delete(key);
    await opening?.then((client) => client.close()).catch(() => {});
  }
}
