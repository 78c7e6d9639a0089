import { INTERNAL_ERROR, type JSONRPCMessage, ProtocolError, type RequestId } from '@modelcontextprotocol/server';
import { messageOf } from '../../base/errors.ts';
import type { JsonObject } from '../../base/json.ts';
import type { Channel, Exchange, Message } from './exchange.ts';

// The SDK checks each message against several schemas, and the stdio transports have checked its shape already. To
// keep the commonest round trip short, tool calls of the old revisions skip the SDK. The path between is the same.

type Send = (message: JSONRPCMessage) => unknown;

/** Tool calls from the client. */
export class IncomingCalls {
  readonly #running = new Map<RequestId, AbortController>();
  readonly #client: Required<Channel>;
  readonly #handle: (exchange: Exchange) => Promise<JsonObject>;
  readonly #send: Send;

  constructor(client: Required<Channel>, handle: (exchange: Exchange) => Promise<JsonObject>, send: Send) {
    this.#client = client;
    this.#handle = handle;
    this.#send = send;
  }

  /** False if the message is the SDK's to handle. */
  take(message: JSONRPCMessage): boolean {
    const { id, method, params = {} } = message as Message & { id?: RequestId };
    if (method === 'notifications/cancelled') this.#running.get(params.requestId as RequestId)?.abort(params.reason);
    if (method !== 'tools/call' || id === undefined) return false;
    void this.#answer(id, method, params);
    return true;
  }

  async #answer(id: RequestId, method: string, params: JsonObject): Promise<void> {
    const stop = new AbortController();
    const { signal } = stop;
    const { notify, ask } = this.#client;
    this.#running.set(id, stop);
    const outcome = await this.#handle({
      method,
      params,
      signal,
      notify,
      ask: (request, own = signal) => ask(request, own),
    }).then(
      (result) => ({ result }),
      (cause) => {
        const { code, data } = cause instanceof ProtocolError ? cause : { code: INTERNAL_ERROR, data: undefined };
        return { error: { code, message: messageOf(cause), data } };
      },
    );
    if (this.#running.get(id) === stop) this.#running.delete(id);
    if (!signal.aborted) this.#send({ jsonrpc: '2.0', id, ...outcome });
  }
}

/** Tool calls to a server. Their ids are text, and so apart from the SDK's numbers. */
export class OutgoingCalls {
  readonly #waiting = new Map<
    RequestId | undefined,
    { resolve(result: JsonObject): void; reject(cause: unknown): void }
  >();
  readonly #send: Send;
  #count = 0;

  constructor(send: Send) {
    this.#send = send;
  }

  call(params: JsonObject, signal: AbortSignal): Promise<JsonObject> {
    const id = `call-${++this.#count}`;
    const cancel = (): void => {
      const reason = typeof signal.reason === 'string' ? signal.reason : undefined;
      this.#send({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: id, reason } });
      this.#waiting.get(id)?.reject(signal.reason);
    };
    return new Promise<JsonObject>((resolve, reject) => {
      signal.throwIfAborted();
      signal.addEventListener('abort', cancel);
      this.#waiting.set(id, { resolve, reject });
      this.#send({ jsonrpc: '2.0', id, method: 'tools/call', params });
    }).finally(() => {
      signal.removeEventListener('abort', cancel);
      this.#waiting.delete(id);
    });
  }

  /** False if the message is the SDK's to handle. */
  take(message: JSONRPCMessage): boolean {
    const waiting = 'method' in message ? undefined : this.#waiting.get(message.id);
    if (waiting && 'result' in message) {
      // With a `resultType`, an old server could put requests to a new client that the gate has not seen.
      const { resultType: _, ...result } = message.result as JsonObject;
      waiting.resolve(result);
    }
    if (waiting && 'error' in message) {
      waiting.reject(new ProtocolError(message.error.code, message.error.message, message.error.data));
    }
    return waiting !== undefined;
  }

  close(): void {
    for (const { reject } of this.#waiting.values()) reject(new Error('Connection closed'));
  }
}
