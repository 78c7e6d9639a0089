import { setTimeout as delay } from 'node:timers/promises';
import {
  type Client,
  LOG_LEVEL_META_KEY,
  type McpSubscription,
  type RequestOptions,
  SdkHttpError,
  type ServerCapabilities,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client';
import { messageOf } from '../../base/errors.ts';
import { isList, isObject, type Json, type JsonObject } from '../../base/json.ts';
import { packageVersion } from '../../base/package.ts';
import type { ServerEntry } from '../../policy/server-entry.ts';
import { type ClientInfo, connect, unreachable } from './connect.ts';
import { Folders } from './folders.ts';
import { AS_IT_IS, type Message, NO_TIMEOUT } from './messages.ts';
import { ServerProcess } from './process.ts';

const MOST_PAGES = 1000;
const MOST_ROUNDS = 32;

/** Receives what a server says of its own accord. */
export interface Listener {
  request(from: Upstream, request: Message, signal: AbortSignal): Promise<JsonObject>;
  notice(from: Upstream, notice: Message): void;
  lost(from: Upstream): void;
  warn(line: string): void;
}

export interface SendOptions extends Pick<RequestOptions, 'signal' | 'onprogress' | 'headers'> {
  readonly logLevel?: string | undefined;
  /** Gets the client's answer to a request that the server puts in its result. */
  answer(request: Message): Promise<JsonObject>;
}

export interface Listing {
  readonly items: readonly JsonObject[];
  readonly ttlMs: number | undefined;
}

export const anonymous = (): ClientInfo => ({
  info: { name: 'tidegate', version: packageVersion() },
  capabilities: {},
  modern: false,
});

/** One server, with the differences between protocol revisions evened out. */
export class Upstream {
  readonly server: ServerEntry;
  readonly name: string;
  readonly folders: Folders;
  client!: Client;
  offers: ServerCapabilities = {};
  modern = false;
  /** Why it can no longer be called. */
  gone: string | undefined;
  readonly #subscriptions = new Map<string, McpSubscription | undefined>();

  private constructor(server: ServerEntry) {
    this.server = server;
    this.name = server.name;
    this.folders = new Folders(server);
  }

  static async open(server: ServerEntry, clientInfo: ClientInfo, listener: Listener): Promise<Upstream> {
    const upstream = new Upstream(server);
    const prepare = (client: Client): void => {
      client.fallbackRequestHandler = (request, { mcpReq }) =>
        listener.request(upstream, request as Message, mcpReq.signal);
      client.fallbackNotificationHandler = async (notice) => listener.notice(upstream, notice as Message);
    };
    const client = await connect(server, clientInfo, { prepare, warn: (line) => listener.warn(line) });
    const { transport } = client;
    upstream.client = client;
    upstream.offers = client.getServerCapabilities() ?? {};
    upstream.modern = client.getProtocolEra() === 'modern';
    client.onclose = () => {
      if (upstream.gone) return;
      const ending = transport instanceof ServerProcess && transport.ending;
      upstream.gone = `The server ${server.name} ${ending || 'closed the connection'}.`;
      listener.lost(upstream);
    };
    await upstream.#listenForChanges().catch((cause) => {
      listener.warn(`${server.name} will not announce changes to its lists: ${messageOf(cause)}`);
    });
    return upstream;
  }

  async request(method: string, params: JsonObject, options: SendOptions): Promise<JsonObject> {
    const { answer, logLevel, ...rest } = options;
    const meta = isObject(params._meta) ? params._meta : {};
    const asked = this.modern && logLevel ? { ...params, _meta: { ...meta, [LOG_LEVEL_META_KEY]: logLevel } } : params;
    let retry: JsonObject = {};
    for (let round = 0; round < MOST_ROUNDS; round++) {
      const result = await this.send(method, { ...asked, ...retry }, { ...rest, allowInputRequired: true });
      if (!this.modern || result.resultType !== 'input_required') return result;
      const inputResponses: [string, Json][] = [];
      for (const [key, request] of Object.entries(result.inputRequests ?? {})) {
        inputResponses.push([key, await answer(request as Message)]);
      }
      if (inputResponses.length === 0) await delay(250);
      retry = {
        ...(inputResponses.length > 0 && { inputResponses: Object.fromEntries(inputResponses) }),
        ...(result.requestState !== undefined && { requestState: result.requestState }),
      };
    }
    throw new Error(`The server ${this.name} still wanted input after ${MOST_ROUNDS} rounds.`);
  }

  async send(method: string, params: JsonObject, options: RequestOptions = {}): Promise<JsonObject> {
    try {
      return await this.client.request({ method, params }, AS_IT_IS, { timeout: NO_TIMEOUT, ...options });
    } catch (cause) {
      // The server has forgotten the session, so only a new connection can help.
      if (cause instanceof SdkHttpError && cause.status === 404 && !this.modern) await this.client.close();
      if (this.gone) throw new Error(this.gone);
      throw unreachable(cause) ? new Error(`The server ${this.name} failed: ${unreachable(cause)}.`) : cause;
    }
  }

  /** Every page of a list. */
  async list(method: string, field: string): Promise<Listing> {
    const items: JsonObject[] = [];
    let ttlMs: number | undefined;
    let params: JsonObject = {};
    for (let pages = 0; pages < MOST_PAGES; pages++) {
      const page = await this.send(method, params, { timeout: 60_000 });
      const listed = page[field];
      if (!isList(listed)) throw new Error(`its reply has no list of ${field}`);
      for (const item of listed) if (isObject(item)) items.push(item);
      if (typeof page.ttlMs === 'number') ttlMs = Math.min(ttlMs ?? page.ttlMs, page.ttlMs);
      if (typeof page.nextCursor !== 'string' || page.nextCursor === (params.cursor ?? '')) return { items, ttlMs };
      params = { cursor: page.nextCursor };
    }
    throw new Error(`its list passes the limit of ${MOST_PAGES} pages`);
  }

  isSubscribed(uri: string): boolean {
    return this.#subscriptions.has(uri);
  }

  async subscribe(uri: string): Promise<void> {
    if (this.isSubscribed(uri)) return;
    if (!this.modern) await this.send('resources/subscribe', { uri });
    this.#subscriptions.set(uri, this.modern ? await this.client.listen({ resourceSubscriptions: [uri] }) : undefined);
  }

  async unsubscribe(uri: string): Promise<void> {
    const stream = this.#subscriptions.get(uri);
    if (this.#subscriptions.delete(uri)) await (stream ? stream.close() : this.send('resources/unsubscribe', { uri }));
  }

  async close(): Promise<void> {
    this.gone ??= `The server ${this.name} was stopped.`;
    const { transport } = this.client;
    if (transport instanceof StreamableHTTPClientTransport) {
      await Promise.race([transport.terminateSession().catch(() => {}), delay(1000, undefined, { ref: false })]);
    }
    await this.client.close();
  }

  async #listenForChanges(): Promise<void> {
    const { tools, prompts, resources } = this.offers;
    const filter = {
      ...(tools?.listChanged && { toolsListChanged: true }),
      ...(prompts?.listChanged && { promptsListChanged: true }),
      ...(resources?.listChanged && { resourcesListChanged: true }),
    };
    if (this.modern && Object.keys(filter).length > 0) await this.client.listen(filter, { timeout: 5000 });
  }
}

/** Starts a server, reads the definitions of its tools and stops it. */
export async function listTools(server: ServerEntry): Promise<readonly JsonObject[]> {
  const upstream = await Upstream.open(server, anonymous(), {
    request: () => Promise.reject(new Error('No client is connected.')),
    notice() {},
    lost() {},
    warn() {},
  });
  try {
    return upstream.offers.tools ? (await upstream.list('tools/list', 'tools')).items : [];
  } finally {
    await upstream.close();
  }
}
