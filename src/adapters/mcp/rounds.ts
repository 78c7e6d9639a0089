import { randomUUID } from 'node:crypto';
import { INVALID_PARAMS, LOG_LEVEL_META_KEY, ProtocolError, type ServerContext } from '@modelcontextprotocol/server';
import { canonicalJson, isObject, type JsonObject, own } from '../../base/json.ts';
import type { ClientRequest, Message } from './messages.ts';

// In revision 2026-07-28 a server cannot put a request to the client. It answers `input_required`, and the client
// repeats its own request with the answers. The work waits here in between, so that nothing is judged or run twice.

const WAIT_MS = 15 * 60_000;
const MOST_WAITING = 256;
const CAN_ASK = new Set(['tools/call', 'prompts/get', 'resources/read']);

type Work = (incoming: ClientRequest) => Promise<JsonObject>;
type Wanted = { readonly request: Message; resolve(answer: JsonObject): void; reject(cause: unknown): void };

const identity = ({ method, params: { _meta, ...params } = {} }: Message): string => canonicalJson([method, params]);

class OpenRequest {
  readonly request: Message;
  readonly #done: Promise<JsonObject>;
  readonly #wanted = new Map<string, Wanted>();
  readonly #stop = new AbortController();
  #context: ServerContext | undefined;
  #wake: (() => void) | undefined;
  #asked = 0;

  constructor(request: Message, context: ServerContext, work: Work) {
    this.request = request;
    this.#context = context;
    this.#done = work({
      method: request.method,
      params: request.params ?? {},
      signal: this.#stop.signal,
      logLevel: (context.mcpReq.envelope as Record<string, string> | undefined)?.[LOG_LEVEL_META_KEY],
      headers: context.http?.req?.headers,
      notify: (notice) => this.#notify(notice),
      ask: CAN_ASK.has(request.method) ? (question) => this.#ask(question) : undefined,
    });
  }

  get inputRequests(): JsonObject {
    return Object.fromEntries([...this.#wanted].map(([key, { request }]) => [key, request]));
  }

  /** The result, or nothing if the work now waits for the client. */
  async proceed(context: ServerContext): Promise<JsonObject | undefined> {
    const { signal, inputResponses = {} } = context.mcpReq;
    for (const [key, { resolve }] of this.#wanted) {
      const answer = own(inputResponses, key);
      if (isObject(answer) && this.#wanted.delete(key)) resolve(answer);
    }
    const cancel = (): void => this.abandon();
    this.#context = context;
    if (signal.aborted) cancel();
    signal.addEventListener('abort', cancel);
    try {
      const waiting = new Promise<undefined>((wake) => {
        this.#wake = () => wake(undefined);
        if (this.#wanted.size > 0) this.#wake();
      });
      return await Promise.race([this.#done, waiting]);
    } finally {
      signal.removeEventListener('abort', cancel);
      this.#context = undefined;
    }
  }

  abandon(): void {
    this.#stop.abort();
    for (const { reject } of this.#wanted.values()) reject(new Error('The client did not answer.'));
  }

  #ask(request: Message): Promise<JsonObject> {
    return new Promise((resolve, reject) => {
      this.#stop.signal.throwIfAborted();
      this.#wanted.set(`input-${++this.#asked}`, { request, resolve, reject });
      this.#wake?.();
    });
  }

  async #notify({ method, params = {} }: Message): Promise<void> {
    const request = this.#context?.mcpReq;
    if (method === 'notifications/message') {
      await request?.log(params.level as 'info', params.data, params.logger as string | undefined);
    } else if (method !== 'notifications/progress') await request?.notify({ method, params });
    else if (request?._meta?.progressToken !== undefined) {
      // Each repeat of the request brings a token of its own.
      await request.notify({ method, params: { ...params, progressToken: request._meta.progressToken } });
    }
  }
}

export class Rounds {
  readonly #waiting = new Map<string, { readonly open: OpenRequest; readonly timer: NodeJS.Timeout }>();

  async serve(request: Message, context: ServerContext, work: Work): Promise<JsonObject> {
    const state = context.mcpReq.requestState();
    const open = state === undefined ? new OpenRequest(request, context, work) : this.#resume(String(state), request);
    const result = await open.proceed(context);
    if (result) return result;
    // The state is a random name for work held here: it cannot be forged, and is good once.
    const requestState = randomUUID();
    const [oldest = ''] = this.#waiting.keys();
    if (this.#waiting.size >= MOST_WAITING) this.#take(oldest)?.abandon();
    const timer = setTimeout(() => this.#take(requestState)?.abandon(), WAIT_MS).unref();
    this.#waiting.set(requestState, { open, timer });
    return { resultType: 'input_required', inputRequests: open.inputRequests, requestState };
  }

  #take(state: string): OpenRequest | undefined {
    const waiting = this.#waiting.get(state);
    clearTimeout(waiting?.timer);
    this.#waiting.delete(state);
    return waiting?.open;
  }

  #resume(state: string, request: Message): OpenRequest {
    const open = this.#take(state);
    if (open && identity(open.request) === identity(request)) return open;
    open?.abandon();
    throw new ProtocolError(
      INVALID_PARAMS,
      'requestState is spent, expired or from another call. Call again without it.',
    );
  }
}
