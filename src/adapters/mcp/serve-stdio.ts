import { setTimeout as delay } from 'node:timers/promises';
import type { JSONRPCMessage, RequestId, Transport } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { messageOf } from '../../base/errors.ts';
import { logRefusal, type ProxySetup } from './client-gate.ts';
import type { ClientInfo } from './connect.ts';
import { type Fault, readMessage, replyTo, TOO_LARGE } from './framing.ts';
import { clientInfoIn, frontFor, subscribeFor } from './front.ts';
import { spell } from './integers.ts';
import { lineReader } from './lines.ts';
import { Relay } from './relay.ts';
import { Rounds } from './rounds.ts';
import { anonymous } from './upstream.ts';

/** How long the requests that came before the end of input get to finish. */
const LAST_CALLS_MS = 2000;

const write = (message: object): void => void process.stdout.write(`${spell(message)}\n`);

/** Serves the client that started this process. Resolves to the exit code when either side ends, or on `stop`. */
export async function proxyOnStdio(setup: ProxySetup, stop: Promise<unknown>): Promise<number> {
  const unanswered = new Set<RequestId>();
  let current: { readonly modern: boolean; readonly relay: Promise<Relay> } | undefined;
  let inbox: Promise<void> = Promise.resolve();
  let finish: (code: number) => void = () => {};
  let fail: (cause: unknown) => void = () => {};
  const ended = new Promise<number>((resolve, reject) => {
    [finish, fail] = [resolve, reject];
  });

  const wire: Transport = {
    start: async () => {},
    close: async () => wire.onclose?.(),
    async send(message) {
      if (!('method' in message) && message.id !== undefined) unanswered.delete(message.id);
      write(message);
    },
  };

  /** Servers start with the client's first words, because what they offer depends on what it can do. */
  const start = async (clientInfo: ClientInfo): Promise<Relay> => {
    const earlier = current?.relay;
    const relay = (async () => {
      await (await earlier)?.close();
      return Relay.open(setup, clientInfo);
    })();
    current = { modern: clientInfo.modern, relay };
    (await relay).onlost = () => void settled().then(() => finish(1));
    return relay;
  };
  const settled = async (): Promise<void> => {
    await inbox;
    for (let waited = 0; unanswered.size > 0 && waited < LAST_CALLS_MS; waited += 20) await delay(20);
  };

  let probing = true;
  const deliver = async (message: JSONRPCMessage): Promise<void> => {
    const id = 'method' in message && 'id' in message ? message.id : undefined;
    if (id !== undefined) unanswered.add(id);
    try {
      // A client that only probed the new revision may still fall back to an old one.
      if (probing && 'method' in message) {
        const clientInfo = clientInfoIn(message);
        if (!current || (current.modern && message.method === 'initialize')) await start(clientInfo);
        probing = message.method === 'server/discover';
      }
      if (current?.modern) await subscribeFor(await current.relay, message);
      wire.onmessage?.(message);
    } catch (cause) {
      const error = { code: -32603, message: `Tidegate: ${messageOf(cause)}` };
      if (id !== undefined) await wire.send({ jsonrpc: '2.0', id, error });
      fail(cause);
    }
  };
  const refuse = async (fault: Fault): Promise<void> => {
    setup.warn(`refused a message from the client: ${fault.problem}`);
    await logRefusal(setup, fault.reason);
    write(replyTo(fault));
  };
  const receive = (read: ReturnType<typeof readMessage>): void => {
    inbox = inbox.then(() => ('message' in read ? deliver(read.message) : refuse(read)));
  };

  serveStdio(
    async ({ era }) => {
      const relay = await (current?.relay ?? start(anonymous()));
      const server = frontFor(relay, era === 'modern' ? new Rounds() : undefined);
      // In the new revision a log belongs to a request.
      const notify = async (notice: { method: string }): Promise<void> => {
        if (notice.method !== 'notifications/message') await server.notification(notice);
      };
      if (era === 'modern') relay.attach({ notify });
      return server;
    },
    { transport: wire },
  );
  const read = lineReader(
    (line) => receive(readMessage(line)),
    (id) => receive({ id, code: -32600, reason: 'too_large', problem: TOO_LARGE }),
  );
  process.stdin.on('data', read).on('error', () => finish(0));
  process.stdin.on('end', async () => {
    read(Buffer.from('\n'));
    await settled();
    // With no client at all, starting the servers still shows whether the set-up works.
    if (!current) await start(anonymous()).catch(fail);
    finish(0);
  });
  try {
    return await Promise.race([ended, stop.then(() => 0)]);
  } finally {
    process.stdin.destroy();
    await Promise.race([current?.relay.then((relay) => relay.close()).catch(() => {}), delay(2000, 0, { ref: false })]);
  }
}
