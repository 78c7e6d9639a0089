import {
  type JSONRPCMessage,
  type RequestId,
  WebStandardStreamableHTTPServerTransport as Stream,
  type Transport,
  type TransportSendOptions,
} from '@modelcontextprotocol/server';

interface Open {
  readonly stream: Stream;
  /** The id that the client gave. */
  readonly id: RequestId;
}

/**
 * A session of the old revisions. Some hosts share one among several chats that all number their requests alike, and
 * the SDK's own session would hand one chat's reply to another. So each HTTP request has its own stream and number.
 */
export class HttpSession implements Transport {
  onmessage?: Transport['onmessage'];
  onclose?: Transport['onclose'];
  readonly sessionId: string;
  readonly #open = new Map<RequestId, Open>();
  #listening: Stream | undefined;
  /** What the server said before the client began to listen. */
  #early: JSONRPCMessage[] = [];
  #count = 0;

  constructor(sessionId: string) {
    this.sessionId = sessionId;
  }

  get busy(): boolean {
    return this.#open.size > 0;
  }

  async start(): Promise<void> {}

  async fetch(request: Request, parsedBody?: JSONRPCMessage): Promise<Response> {
    const stream = new Stream({ sessionIdGenerator: undefined });
    stream.onmessage = (message) => this.#receive(stream, message);
    const response = await stream.handleRequest(request, { parsedBody });
    if (request.method === 'GET' && response.ok) {
      await this.#listening?.close();
      this.#listening = stream;
      for (const message of this.#early.splice(0)) await stream.send(message);
    }
    response.headers.set('mcp-session-id', this.sessionId);
    return response;
  }

  async send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    const number = 'method' in message ? options?.relatedRequestId : message.id;
    const open = number === undefined ? undefined : this.#open.get(number);
    if (!('method' in message)) {
      if (number !== undefined) this.#open.delete(number);
      await open?.stream.send({ ...message, id: open.id });
    } else if (open) await open.stream.send(message, { relatedRequestId: open.id });
    else if (this.#listening) await this.#listening.send(message);
    else this.#early = [...this.#early.slice(-63), message];
  }

  async close(): Promise<void> {
    const streams = [...this.#open.values()].map(({ stream }) => stream);
    this.#open.clear();
    await Promise.all([...streams, this.#listening].map((stream) => stream?.close()));
    this.onclose?.();
  }

  #receive(stream: Stream, message: JSONRPCMessage): void {
    if ('method' in message && 'id' in message) {
      this.#open.set(++this.#count, { stream, id: message.id });
      this.onmessage?.({ ...message, id: this.#count });
    } else if ('method' in message && message.method === 'notifications/cancelled') {
      const [meant, rival] = [...this.#open].filter(([, { id }]) => id === message.params?.requestId);
      if (!meant || rival) return;
      const [requestId, open] = meant;
      this.onmessage?.({ ...message, params: { ...message.params, requestId } });
      this.#open.delete(requestId);
      void open.stream.close();
    } else this.onmessage?.(message);
  }
}
